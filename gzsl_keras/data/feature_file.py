"""Features that stay on disk because they are too many for memory."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

Transform = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class FeatureFile:
    """Rows of a headerless, row-major float32 file, indexed like an array [rows, width].

    Rows are read rather than mapped, so resident memory does not grow with the file.

    Attributes:
        path: The file.
        width: Values per stored row.
        positions: [rows], the stored row behind each row of this view.
        transforms: Applied in order to whatever is read.
    """

    path: Path
    width: int
    positions: np.ndarray
    transforms: tuple[Transform, ...] = ()

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        positions = self.positions[rows]
        features = np.empty((len(positions), self.width), np.float32)
        # One read for each run of neighbouring rows.
        starts = np.flatnonzero(np.diff(positions, prepend=-2) != 1).tolist()
        with self.path.open("rb") as file:
            for start, stop in itertools.pairwise([*starts, len(positions)]):
                run = features[start:stop]
                file.seek(int(positions[start]) * run[0].nbytes)
                if file.readinto(run.data) != run.nbytes:
                    raise OSError(f"{self.path} is truncated: delete it and run again")
        for transform in self.transforms:
            features = transform(features)
        return features

    def select(self, rows: np.ndarray) -> "FeatureFile":
        return replace(self, positions=self.positions[rows])

    def map(self, transform: Transform) -> "FeatureFile":
        return replace(self, transforms=(*self.transforms, transform))
