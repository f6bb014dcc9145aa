"""What a builder hands over to be written as a TFDS data set."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gzsl_keras.data.task import Task

# Preparing holds one shard in memory: 64 MB at 2048 features.
SHARD_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Shard:
    """Rows whose features are read only when their turn comes.

    Attributes:
        read: Maps `positions` to float32 features [rows, width].
        positions: Ascending [rows].
        labels: int64 [rows].
    """

    read: Callable[[np.ndarray], np.ndarray]
    positions: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False)
class Content:
    """A benchmark's class table and rows.

    Attributes:
        class_names: One name per class.
        semantics: float32 [classes, semantic width].
        width: Features per row.
        validation_classes: Indices of the seen classes set aside to validate on.
        splits: The shards of `train`, `test_seen` and `test_unseen`, where they have rows.
    """

    class_names: tuple[str, ...]
    semantics: np.ndarray
    width: int
    validation_classes: tuple[int, ...] = ()
    splits: dict[str, list[Shard]] = field(default_factory=dict)

    @classmethod
    def from_task(cls, task: Task) -> "Content":
        problem, train, test = task.problem, task.problem.train, task.test
        content = cls(problem.class_names, problem.semantics, train.width, task.validation_classes)
        content.add("train", train.features.__getitem__, train.labels, problem.seen[train.labels])
        if test is not None:
            seen = problem.seen[test.labels]
            content.add("test_seen", test.features.__getitem__, test.labels, seen)
            content.add("test_unseen", test.features.__getitem__, test.labels, ~seen)
        return content

    def add(
        self,
        split: str,
        read: Callable[[np.ndarray], np.ndarray],
        labels: np.ndarray,
        keep: np.ndarray,
    ) -> None:
        """Appends to `split` the rows picked from `labels` [rows] by the mask `keep` [rows]."""
        kept = np.flatnonzero(keep)
        for start in range(0, len(kept), SHARD_ROWS):
            positions = kept[start : start + SHARD_ROWS]
            self.splits.setdefault(split, []).append(Shard(read, positions, labels[positions]))

    def labels(self, split: str) -> np.ndarray:
        """int64 [rows], empty if there is no such split."""
        shards = self.splits.get(split, [])
        return np.concatenate([np.empty(0, np.int64), *(shard.labels for shard in shards)])
