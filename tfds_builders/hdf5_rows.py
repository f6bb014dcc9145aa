"""Reading features from a MATLAB v7.3 file, which is HDF5, a piece at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from gzsl_keras.errors import InputError

BLOCK_ROWS = 4096


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except OSError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: truncated, or not a MATLAB v7.3 file ({cause})") from error


class Hdf5Rows:
    """The variables `features<suffix>`, either way round, and `labels<suffix>`, counting from 1.

    Attributes:
        labels: int64 [rows], counting from 0.
        width: Features per row.
    """

    def __init__(self, path: Path, classes: int, suffix: str = "") -> None:
        self.path = path
        self.key = f"features{suffix}"
        with open_hdf5(path) as file:
            shape = self._numbers(file, self.key).shape
            stored = self._numbers(file, f"labels{suffix}")
            if len(shape) != 2 or stored.size not in shape:
                raise InputError(f"{path}: {self.key!r} is {shape}, for {stored.size} labels")
            labels = np.ravel(stored[()])
        for label in labels[~np.isin(labels, np.arange(1, classes + 1))]:
            raise InputError(
                f"{path}: 'labels{suffix}' holds {label:g}, but classes count from 1 to {classes}"
            )
        self.labels = labels.astype(np.int64) - 1
        self._row_major = shape[0] == len(labels)
        self.width: int = shape[1] if self._row_major else shape[0]

    def read(self, positions: np.ndarray) -> np.ndarray:
        """float32 [rows, width] for ascending `positions` [rows]."""
        features = np.empty((len(positions), self.width), np.float32)
        blocks = positions // BLOCK_ROWS
        with open_hdf5(self.path) as file, np.errstate(over="ignore"):
            stored = file[self.key]
            for block in np.unique(blocks):  # HDF5 reads a range far faster than a list of rows.
                inside = blocks == block
                rows = positions[inside]
                span = slice(rows[0], rows[-1] + 1)
                values = stored[span] if self._row_major else stored[:, span].T
                features[inside] = values[rows - rows[0]]
        for row in positions[~np.isfinite(features).all(axis=1)]:
            raise InputError(f"{self.path}: row {row + 1} of {self.key!r} holds NaN or infinity")
        return features

    def _numbers(self, file: h5py.File, key: str) -> h5py.Dataset:
        stored = file.get(key)
        if not isinstance(stored, h5py.Dataset) or stored.dtype.kind not in "iuf":
            raise InputError(f"{self.path}: the variable {key!r} is missing or holds no numbers")
        return stored
