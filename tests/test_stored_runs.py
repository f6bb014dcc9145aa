"""Runs written by earlier releases. The files in tests/stored must never be regenerated."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from gzsl_keras.result import FORMAT_VERSION
from gzsl_keras.trained_model import TrainedModel
from gzsl_keras.training.fold_scores import mean_metrics
from gzsl_keras.updates import add_classes, recalibrate

RUNS = sorted(path.parent for path in Path(__file__).parent.glob("stored/*/*/result.json"))


def test_every_format_version_has_stored_runs():
    versions = {f"version-{number + 1}" for number in range(FORMAT_VERSION)}
    assert {run.parent.name for run in RUNS} == versions


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_a_stored_run_opens_whole(run, tmp_path):
    model = TrainedModel.load(run)
    with np.load(run / "expected.npz") as expected:
        np.testing.assert_allclose(
            model.predict(expected["features"]), expected["probabilities"], atol=1e-4
        )
    stored = model.result.validation
    recomputed = mean_metrics(model.folds, model.classifier.calibration)
    assert asdict(recomputed) == pytest.approx(stored, abs=1e-5)
    # Another offset may trade U for S, and so move ECE. The rest must hold.
    recalibrated = recalibrate(model, None).result.validation
    for figure in ("harmonic", "zsl", "zsl_per_image", "ausuc"):
        assert recalibrated[figure] == pytest.approx(stored[figure], abs=0.02)
    add_classes(model, ["new"], np.ones((1, 6))).export(tmp_path / "1")
    assert TrainedModel.load(tmp_path).classifier.class_names[-1] == "new"
