"""A classifier with its record, and the files that hold them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gzsl_keras.atomic import atomic_path
from gzsl_keras.classifier import Classifier
from gzsl_keras.data.readers.file_errors import reading
from gzsl_keras.data.rows import Rows
from gzsl_keras.metrics import Outcomes
from gzsl_keras.result import Result
from gzsl_keras.serving.safe_loading import load_arrays, load_classifier
from gzsl_keras.serving.versions import Stored
from gzsl_keras.training.fold_scores import JoinedScores

MODEL_FILE, VALIDATION_FILE, KEPT_ROWS_FILE = "model.keras", "validation.npz", "kept_rows.npz"


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What training returns.

    Attributes:
        classifier: The Keras model.
        result: Its settings and figures.
        folds: Its validation scores, from which the offset can be chosen again.
        test_outcomes: Its answers on the test rows, for a report. They are not stored.
    """

    classifier: Classifier
    result: Result
    folds: list[JoinedScores]
    test_outcomes: Outcomes | None = field(default=None, repr=False)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Probabilities [rows, classes] for raw features [rows, width]."""
        return self.classifier.predict(features)

    def export(self, folder: str | Path) -> None:
        """Writes a SavedModel that TF Serving loads, with all that `gzsl` reads inside it."""
        from gzsl_keras.serving.export import export_model

        export_model(self, Path(folder))

    def save(self, folder: Path) -> None:
        """Writes the `.keras` model and the validation scores."""
        with atomic_path(folder / MODEL_FILE) as staged:
            self.classifier.save(staged)
        arrays = [(fold.log_probabilities, fold.labels, fold.seen) for fold in self.folds]
        with atomic_path(folder / VALIDATION_FILE) as staged:
            np.savez(staged, *(array for fold in arrays for array in fold))

    def save_kept_rows(self, folder: Path) -> None:
        """Writes the training rows that generative scorers keep, apart from what is served."""
        arrays: dict[str, np.ndarray] = {}
        for name, scorer in self.classifier.scorers.items():
            if (rows := scorer.kept_rows) is not None:
                arrays |= {f"{name}.features": rows.features[:], f"{name}.labels": rows.labels}
        if arrays:
            with atomic_path(folder / KEPT_ROWS_FILE) as staged:
                np.savez(staged, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> "TrainedModel":
        """Opens a version folder, its parent, or a run folder. No code in it is run."""
        stored = Stored.find(Path(path))
        result = stored.result()  # First, so that a newer format is refused as such.
        classifier = load_classifier(stored.files / MODEL_FILE)
        run_dir = stored.run_dir(result)
        if run_dir and (run_dir / KEPT_ROWS_FILE).exists():
            _attach_kept_rows(classifier, run_dir / KEPT_ROWS_FILE)
        return cls(classifier, result, _load_folds(stored.files / VALIDATION_FILE))


def _load_folds(path: Path) -> list[JoinedScores]:
    arrays = list(load_arrays(path).values())
    with reading(path, TypeError):
        return [JoinedScores(*arrays[start : start + 3]) for start in range(0, len(arrays), 3)]


def _attach_kept_rows(classifier: Classifier, path: Path) -> None:
    arrays = load_arrays(path)
    for name, scorer in classifier.scorers.items():
        if {f"{name}.features", f"{name}.labels"} <= arrays.keys():
            scorer.kept_rows = Rows(arrays[f"{name}.features"], arrays[f"{name}.labels"])
