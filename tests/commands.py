"""Running the trainers: as real processes, or in this one where that is enough."""

import contextlib
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from gzsl_keras.cli import train
from gzsl_keras.trained_model import TrainedModel
from trainers import load_benchmark

ROOT = Path(__file__).resolve().parents[1]


def write_folder(task, folder):
    """A task as a user's folder of tables."""
    folder.mkdir()
    names = np.array(task.problem.class_names)
    table = pd.DataFrame(task.problem.semantics).add_prefix("a").assign(name=names)
    table.to_csv(folder / "classes.csv", index=False)
    for split, rows in (("train", task.problem.train), ("test", task.test)):
        np.savez(folder / f"{split}.npz", features=rows.features, labels=names[rows.labels])
    return folder


def start(*arguments, env=None):
    return subprocess.Popen(
        [sys.executable, "-m", "trainers.baseline", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # Tests that were started in the background would pass on their deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def run_here(*arguments):
    """Runs `trainers.baseline --json` in this process, and returns the result."""
    argv = ["baseline", "--json", *map(str, arguments)]
    with mock.patch.object(sys, "argv", argv), contextlib.redirect_stdout(io.StringIO()) as output:
        train.main("baseline", None, load_benchmark)
    return json.loads(output.getvalue())


def wait_for(folder, pattern, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def same_model(first, second):
    weights = (
        TrainedModel.load(r["saved_model"]).classifier.get_weights() for r in (first, second)
    )
    return first["calibration"] == second["calibration"] and all(
        np.array_equal(*pair) for pair in zip(*weights, strict=True)
    )
