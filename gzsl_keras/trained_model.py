"""A classifier with its record, and the files that hold them."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np

from gzsl_keras.atomic import atomic_path
from gzsl_keras.classifier import Classifier
from gzsl_keras.data.rows import Rows
from gzsl_keras.errors import InputError
from gzsl_keras.metrics import Outcomes
from gzsl_keras.result import Result
from gzsl_keras.serving.versions import RESULT_FILE, Stored
from gzsl_keras.training.fold_scores import JoinedScores

MODEL_FILE, VALIDATION_FILE, KEPT_ROWS_FILE = "model.keras", "validation.npz", "kept_rows.npz"
MOST_UNPACKED_BYTES = 8 * 2**30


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
        arrays = {}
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
        result = Result.load(stored.files / RESULT_FILE)
        try:
            classifier = keras.saving.load_model(
                _checked(stored.files / MODEL_FILE), safe_mode=True
            )
            with np.load(_checked(stored.files / VALIDATION_FILE)) as arrays:
                values = list(arrays.values())
            folds = [JoinedScores(*values[i : i + 3]) for i in range(0, len(values), 3)]
            run_dir = stored.run_dir(result)
            if run_dir and (run_dir / KEPT_ROWS_FILE).exists():
                _attach_kept_rows(classifier, _checked(run_dir / KEPT_ROWS_FILE))
        except (ValueError, TypeError, KeyError, zipfile.BadZipFile) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"cannot open the model in {stored.files}: {cause}") from error
        return cls(classifier, result, folds)


def _attach_kept_rows(classifier: Classifier, path: Path) -> None:
    with np.load(path) as arrays:
        for name, scorer in classifier.scorers.items():
            if f"{name}.labels" in arrays:
                scorer.kept_rows = Rows(arrays[f"{name}.features"], arrays[f"{name}.labels"])


def _checked(path: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise InputError(f"{path.name} unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB")
    return path
