"""Time and memory on generated files in ImageNet's format, which are deleted afterwards."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from benchmarks.generated_imagenet import write_generated_imagenet
from benchmarks.measuring import run_trainer
from gzsl_keras.data.problem import Problem
from gzsl_keras.methods.an_gzsl import AnGzsl
from gzsl_keras.methods.dcn import Dcn
from gzsl_keras.methods.gaussian import Gaussian
from gzsl_keras.methods.method import IterativeMethod
from gzsl_keras.training.run import Run
from tfds_builders import prepared_rows
from tfds_builders.loading import load_benchmark

BATCH, ROUNDS = 1024, 4
SHORT_SCHEDULES = {
    "gaussian": [],
    "dcn": ["--steps", 300, "--rounds", 1],
    "an-gzsl": ["--steps", 100, "--rounds", 1, "--head-epochs", 0.1],
}


@contextmanager
def generated(rows: int, unseen: int = 100) -> Iterator[Path]:
    """A temporary folder with the files in `source`, and TFDS's cache beside them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_generated_imagenet(folder / "source", rows, unseen=unseen)
        with mock.patch.dict(os.environ, TFDS_DATA_DIR=str(folder / "tfds")):
            yield folder


def epoch_seconds(rows: int) -> dict[str, float]:
    """Seconds per epoch for each method. Rows stream from disk, however few they are."""
    with generated(rows) as folder, mock.patch.object(prepared_rows, "MAX_BYTES_IN_MEMORY", 0):
        problem = load_benchmark("imagenet", folder / "source").problem
        started = time.perf_counter()
        Gaussian().fit(problem, Run())
        seconds = {"gaussian": time.perf_counter() - started}
        one_epoch = {"epochs": 1, "rounds": ROUNDS, "batch_size": BATCH}
        seconds["dcn"] = _epoch(Dcn.preset("default", **one_epoch), problem)
        heads = {"head_epochs": 1 / ROUNDS, "head_batch_size": BATCH, "generated_per_class": 10}
        method = AnGzsl.preset("default", critic_steps=1, **one_epoch | heads)
        return seconds | {"an-gzsl": _epoch(method, problem)}


def _epoch(method: IterativeMethod, problem: Problem) -> float:
    """Scaled up from all rounds but the first, which compiles."""
    ends: list[float] = []
    method.fit(problem, Run(judge=lambda *candidate: ends.append(time.perf_counter())))
    return (ends[-1] - ends[0]) * ROUNDS / (ROUNDS - 1)


def whole_runs(rows: int, unseen: int, methods: list[str]) -> Iterator[str]:
    """Runs each trainer from the source files to the export. The first also prepares the data."""
    with generated(rows, unseen) as folder:
        for method in methods:
            result, seconds, gigabytes = run_trainer(
                *("--method", method, "--folds", 1, *SHORT_SCHEDULES[method]),
                *("--dataset", "imagenet", "--source", folder / "source", "--output-dir", folder),
            )
            tested = sum(entry["test_rows"] for entry in result["classes"])
            yield (
                f"{method}: {rows:,} rows, {len(result['classes']):,} classes, "
                f"{tested:,} test rows: "
                f"{seconds:.0f} s ({result['fit_seconds']:.0f} s fitting), {gigabytes:.1f} GB, "
                f"validation H {100 * result['validation']['harmonic']:.1f}"
            )
