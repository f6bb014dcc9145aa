"""The benchmarks' MATLAB layout (Xian et al., 2018): `res101.mat` and `att_splits.mat`."""

import zipfile
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import scipy.io

from gzsl_keras.data.names import folder_name
from gzsl_keras.data.problem import Problem
from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Origin, Task, check_classes
from gzsl_keras.errors import InputError

FEATURES_FILE = "res101.mat"
SPLIT_FILE = "att_splits.mat"

# A member of an archive is read in place, so nothing is ever unpacked to disk.
MatPath = Path | zipfile.Path


def is_mat_folder(path: Path) -> bool:
    """Whether `path` holds either file, so that the reader can name the one that is missing."""
    return (path / FEATURES_FILE).is_file() or (path / SPLIT_FILE).is_file()


def read_mat_task(path: str | Path) -> Task:
    """Reads a folder that holds `res101.mat` and `att_splits.mat`."""
    path = Path(path)
    name = folder_name(path)
    origin = Origin(name, f"{FEATURES_FILE} in {name}")
    return read_mat_files(path / FEATURES_FILE, path / SPLIT_FILE, origin)


def read_mat_files(features_file: MatPath, split_file: MatPath, origin: Origin) -> Task:
    """Reads a task whose rows are in the split file's order, seen test rows before unseen ones.

    Args:
        features_file: Holds `features` [width, rows] and `labels` [rows], counting from 1.
        split_file: Holds `att` [semantic width, classes] and lists of rows, counting from 1.
        origin: Stored with the task.
    """
    split = _MatFile(
        split_file,
        required=("att", "trainval_loc", "test_unseen_loc"),
        optional=("test_seen_loc", "val_loc", "allclasses_names"),
    )
    class_names, semantics = _read_classes(split)
    features, labels = _read_examples(features_file, len(class_names))
    train, test_seen, test_unseen, validation = (
        split.indices(key, len(labels), f"rows in {features_file.name}")
        for key in ("trainval_loc", "test_seen_loc", "test_unseen_loc", "val_loc")
    )
    _check_disjoint(split, trainval_loc=train, test_seen_loc=test_seen, test_unseen_loc=test_unseen)

    seen = np.unique(labels[train])
    for label in np.intersect1d(labels[test_unseen], seen):
        raise split.error(f"class {class_names[label]!r} is in test_unseen_loc and trainval_loc")
    for label in np.setdiff1d(labels[test_seen], seen):
        raise split.error(f"class {class_names[label]!r} is in test_seen_loc but not trainval_loc")
    # Only the classes: in most releases val_loc also lists seen test rows.
    validation_classes = np.intersect1d(labels[validation], seen)
    if len(validation_classes) == len(seen):  # A split by rows, which sets no class aside.
        validation_classes = seen[:0]

    rows = Rows(features, labels)
    return Task(
        Problem(rows.select(train), class_names, semantics),
        rows.select(np.concatenate([test_seen, test_unseen])),
        tuple(validation_classes.tolist()),
        origin,
    )


class _MatFile:
    """Some variables of a MATLAB file, with errors that name the file."""

    def __init__(self, path: MatPath, required: Sequence[str], optional: Sequence[str] = ()):
        self.path = path
        if not path.is_file():
            raise self.error("no such file")
        try:
            with path.open("rb") as file:
                self.variables = scipy.io.loadmat(file, variable_names=[*required, *optional])
        except NotImplementedError:
            raise self.error("MATLAB v7.3 is not supported here: save it with -v7") from None
        except Exception as error:  # SciPy raises half a dozen types, by where the damage is.
            raise self.error(f"truncated, or not a readable MATLAB file ({error})") from error
        for key in required:
            if key not in self.variables or np.size(self.variables[key]) == 0:
                raise self.error(f"the variable {key!r} is missing or empty")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def matrix(self, key: str) -> np.ndarray:
        value = self.variables.get(key, np.empty((0, 0)))
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf" or value.ndim != 2:
            raise self.error(f"{key!r} is not a dense matrix of numbers")
        return value

    def columns(self, key: str) -> np.ndarray:
        """float32 [columns, rows]: MATLAB keeps one example or class per column."""
        with np.errstate(over="ignore"):  # Overflow is reported below, as infinity.
            columns = np.ascontiguousarray(self.matrix(key).T, np.float32)
        for column in np.flatnonzero(~np.isfinite(columns).all(axis=1)):
            raise self.error(f"column {column + 1} of {key!r} holds NaN or infinity")
        return columns

    def indices(self, key: str, count: int, things: str) -> np.ndarray:
        """int64 [values], counting from 0. Empty if the file has no such variable."""
        values = self.matrix(key).ravel().astype(np.float64)
        for value in values[~((values >= 1) & (values <= count) & (values == values.round()))]:
            raise self.error(f"{key!r} holds {value:g}, but the {things} count from 1 to {count}")
        return values.astype(np.int64) - 1


def _read_classes(split: _MatFile) -> tuple[tuple[str, ...], np.ndarray]:
    semantics = split.columns("att")
    names = tuple(f"class {number + 1}" for number in range(len(semantics)))
    if "allclasses_names" in split.variables:
        # Either a cell array, or a character matrix padded with spaces.
        cells = np.ravel(split.variables["allclasses_names"])
        names = tuple("".join(map(str, np.ravel(cell))).strip() for cell in cells)
    try:
        check_classes(names, semantics)
    except InputError as error:
        raise split.error(str(error)) from None
    return names, semantics


def _read_examples(path: MatPath, classes: int) -> tuple[np.ndarray, np.ndarray]:
    file = _MatFile(path, required=("features", "labels"))
    features = file.columns("features")
    labels = file.indices("labels", classes, "classes in 'att'")
    if len(features) != len(labels):
        raise file.error(f"there are {len(labels)} labels, but {len(features)} columns of features")
    return features, labels


def _check_disjoint(split: _MatFile, **lists: np.ndarray) -> None:
    for (key, rows), (other_key, other_rows) in combinations(lists.items(), 2):
        for row in np.intersect1d(rows, other_rows):
            raise split.error(f"row {row + 1} is in both {key} and {other_key}")
