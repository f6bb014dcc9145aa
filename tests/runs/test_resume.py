import errno
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gzsl_keras as gzsl
from gzsl_keras.methods.eszsl import Eszsl
from gzsl_keras.runs import pipeline
from gzsl_keras.runs.folder import RunFolder
from gzsl_keras.training.stage import Stage
from tests.commands import run_here, same_model, start, wait_for, write_folder
from tests.tasks import make_task

AN_GZSL = [
    *("--method", "an-gzsl", "--folds", 1, "--rounds", 2, "--steps", 8, "--hidden", 16),
    *("--critic-steps", 1, "--generated-per-class", 50, "--no-select-length"),
]
ALE = ["--method", "ale", "--folds", 1, "--rounds", 10, "--steps", 3000, "--no-select-length"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(make_task(), tmp_path_factory.mktemp("data") / "toy")


def test_a_run_stopped_at_every_stage_ends_as_an_unbroken_one(folder, tmp_path, monkeypatch):
    command = [*AN_GZSL, "--dataset", folder, "--output-dir"]
    unbroken = run_here(*command, tmp_path / "unbroken")
    command += [tmp_path / "broken", "--resume"]
    trained, train_round = [], Stage.train_round

    def stopping(stage, number, *arguments):
        trained.append((stage.network.name, number))
        # In the fold's second round, and then in the heads of the refit's second round.
        if len(trained) in (3, 9):
            raise KeyboardInterrupt
        return train_round(stage, number, *arguments)

    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Stage, "train_round", stopping)
    for target in (None, None, (pipeline, "export_model"), (RunFolder, "finish")):
        with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
            if target:
                patch.setattr(*target, stop)
            run_here(*command)
    resumed = run_here(*command)

    first, second = ([("wgan", number), ("heads", number)] for number in (0, 1))
    assert trained == [*first, second[0], *second, *first, *second, *second]
    assert same_model(resumed, unbroken)
    assert [path.name for path in (tmp_path / "broken/an_gzsl_toy").glob("[0-9]*")] == ["1"]
    assert run_here(*command) == resumed


def test_real_signals_lose_nothing(folder, tmp_path, xla):
    command = [*ALE, "--dataset", folder, "--json", "--resume", "--output-dir"]
    stops = [
        (signal.SIGINT, "fold-1/scores-1.npz", 130),
        (signal.SIGTERM, "fold-1/scores-5.npz", -signal.SIGTERM),
        (signal.SIGKILL, "refit/checkpoint-1.npz", -signal.SIGKILL),
    ]
    for number, marker, status in stops:
        process = start(*command, tmp_path / "broken")
        wait_for(tmp_path / "broken", f"runs/*/*/work/ale/{marker}", process)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
    assert not (tmp_path / "broken/ale_toy").exists()
    assert same_model(
        run_here(*command, tmp_path / "broken"), run_here(*command, tmp_path / "whole")
    )
    assert len(list((tmp_path / "broken/runs/ale_toy").iterdir())) == 1


def test_a_full_disk_can_be_resumed_but_not_with_other_settings_or_data(
    folder, tmp_path, monkeypatch
):
    def full(path, *arrays, **named):
        Path(path).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    other = write_folder(make_task(seed=1), tmp_path / "toy")
    command = ["--method", "eszsl", "--folds", 1, "--output-dir", tmp_path, "--resume", "--dataset"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="No space left"):
        patch.setattr(np, "savez", full)
        run_here(*command, folder)
    assert not list(tmp_path.glob("runs/**/*.npz"))
    with pytest.raises(SystemExit, match=r"cannot resume .* differs in gamma, seed"):
        run_here(*command, folder, "--gamma", 1, "--seed", 1)
    with pytest.raises(SystemExit, match="differs in training data, test data"):
        run_here(*command, other)
    assert run_here(*command, folder)["test"]["zsl"] > 0.5


def test_a_run_that_is_still_going_cannot_be_resumed(tmp_path):
    run = RunFolder.create(tmp_path, "model", {})
    with run.locked(), pytest.raises(ValueError, match="still going"), run.locked():
        pass


def test_two_runs_at_once_get_their_own_folders_and_versions(tmp_path):
    def run(seed):
        return gzsl.train(make_task(), Eszsl(folds=1), seed=seed, output_dir=tmp_path).result

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(run, (0, 1)))
    assert {Path(result.saved_model).name for result in results} == {"1", "2"}
    for seed, result in enumerate(results):
        for path in (result.run_dir, f"{result.saved_model}/assets.extra"):
            assert json.loads(Path(path, "result.json").read_text())["seed"] == seed


def test_a_finished_run_is_not_reused_for_other_unlabelled_rows(tmp_path):
    task, pool = make_task(), tmp_path / "pool.npy"

    def run_id(rows):
        np.save(pool, rows)
        options = {"output_dir": tmp_path, "resume": True, "push": False, "unlabelled": pool}
        return gzsl.train(task, Eszsl(folds=1), **options).result.run_id

    rows = task.test.features[:]
    assert run_id(rows) == run_id(rows) != run_id(rows[::2])
