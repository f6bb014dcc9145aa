"""Writing a SavedModel, which appears only once a reload has given the model's own answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from gzsl_keras.atomic import atomic_path
from gzsl_keras.classifier import Classifier
from gzsl_keras.errors import InputError, TrainingError
from gzsl_keras.reporting.model_card import model_card
from gzsl_keras.serving.requests import sample_features, sample_requests, write_warm_up
from gzsl_keras.serving.signatures import signatures
from gzsl_keras.serving.versions import EXTRA_ASSETS, RESULT_FILE
from gzsl_keras.trained_model import TrainedModel

# On probabilities. Folding reorders sums, and a low temperature magnifies their rounding.
TOLERANCE = 2e-3


def export_saved_model(classifier: Classifier, folder: Path) -> None:
    """Writes the signatures and warm-up requests."""
    with _exporting(classifier, folder, None):
        pass


def export_model(model: TrainedModel, folder: Path, probe: np.ndarray | None = None) -> None:
    """Also writes the model card and the files that `gzsl` reads.

    Args:
        model: What to export.
        folder: Must not exist.
        probe: Real features [rows, width] to check the reload on. They are not stored.
    """
    with _exporting(model.classifier, folder, probe) as assets:
        model.save(assets)
        # A SavedModel travels, so it records no place.
        result = replace(model.result, run_dir=None, saved_model=None, held_back=None)
        result.save(assets / RESULT_FILE)
        (assets / "model_card.md").write_text(model_card(result), encoding="utf-8")


@contextmanager
def _exporting(classifier: Classifier, folder: Path, probe: np.ndarray | None) -> Iterator[Path]:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} exists: export to a new folder")
    with atomic_path(folder) as staged:
        # Nothing is tracked, so the archive keeps just the variables that the functions read.
        archive = keras.export.ExportArchive()
        functions = signatures(classifier)
        for name, (function, spec) in functions.items():
            archive.add_endpoint(
                name, tf.function(function, input_signature=[spec], autograph=False)
            )
        archive.write_out(str(staged), verbose=False)
        check_reload(classifier, staged, sample_features(classifier) if probe is None else probe)
        assets = staged / EXTRA_ASSETS
        assets.mkdir()
        write_warm_up(classifier, assets)
        yield assets


def check_reload(classifier: Classifier, folder: Path, features: np.ndarray) -> None:
    """Raises unless every signature in `folder` answers as `classifier` does."""
    loaded = tf.saved_model.load(str(folder))
    for name, inputs in sample_requests(classifier, features).items():
        rows = features
        if (encoder := classifier.image_encoder) is not None and "image_bytes" in inputs:
            rows = encoder(encoder.decode(inputs["image_bytes"])).numpy()
        gap = np.abs(loaded.signatures[name](**inputs)["probabilities"] - classifier.predict(rows))
        if not gap.max() <= TOLERANCE:
            raise TrainingError(f"the reloaded {name} differs from the model by {gap.max():.3g}")
