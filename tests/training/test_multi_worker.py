"""Two processes on loopback."""

import json
import socket

import numpy as np
import pytest

from tests.commands import run_here, start, wait_for, write_folder
from tests.tasks import make_task

SETTINGS = [
    *("--folds", 1, "--rounds", 3, "--steps", 150, "--hidden", 16, "--critic-steps", 1),
    *("--head-rate", 0.01, "--head-epochs", 2, "--no-select-length", "--json", "--resume"),
]


@pytest.fixture
def launch(tmp_path):
    started = []

    def cluster(folder):
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            addresses = [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]
        for index in (0, 1):
            config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
            started.append(
                start(
                    *("--method", "tests.training.recording_method:Recording", *SETTINGS),
                    *("--dataset", folder, "--output-dir", tmp_path / f"worker-{index}"),
                    env={"TF_CONFIG": json.dumps(config), "RECORD": f"{tmp_path}/weights-{index}"},
                )
            )
        return started[-2:]

    yield cluster
    for process in started:
        process.kill()


def test_a_killed_worker_ends_the_job_and_the_same_command_finishes_it(launch, tmp_path):
    folder = write_folder(make_task(), tmp_path / "toy")
    chief, worker = launch(folder)
    wait_for(tmp_path, "worker-0/runs/*/*/work/*/refit/checkpoint-1.npz", chief)
    worker.kill()
    errors = chief.communicate(timeout=120)[1]
    assert chief.returncode != 0 and "a worker was lost" in errors

    chief, worker = launch(folder)
    (output, errors), (worker_output, worker_errors) = (
        process.communicate(timeout=300) for process in (chief, worker)
    )
    assert (chief.returncode, worker.returncode) == (0, 0), errors + worker_errors
    assert "Resuming" in errors and "worker 0 of 2" in errors
    assert worker_output == "" and not (tmp_path / "worker-1").exists()
    first, second = (np.load(tmp_path / f"weights-{index}.npy") for index in (0, 1))
    assert np.array_equal(first, second)

    alone = run_here(
        "--method", "an-gzsl", *SETTINGS, "--dataset", folder, "--output-dir", tmp_path
    )
    assert json.loads(output)["test"]["ausuc"] == pytest.approx(alone["test"]["ausuc"], abs=0.05)
