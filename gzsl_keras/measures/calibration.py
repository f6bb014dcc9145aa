"""From heads of scores to probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from gzsl_keras.data.record import Record

Array = Any  # NumPy's, or a tensor if the operations are Keras's.
T = TypeVar("T")


def by_head(members: Mapping[str, Mapping[str, T]]) -> dict[str, T]:
    """What each member has for each of its heads, under a calibration's names: "member.head"."""
    return {
        f"{member}.{head}": value
        for member, heads in members.items()
        for head, value in heads.items()
    }


class NumpyOps:
    """Those of `keras.ops` that scoring needs, so that its formulas are written once."""

    stack, mean, max = staticmethod(np.stack), staticmethod(np.mean), staticmethod(np.max)
    exp, log, maximum, matmul = np.exp, np.log, np.maximum, np.matmul

    @staticmethod
    def logsumexp(values: np.ndarray, axis: int) -> np.ndarray:
        top = values.max(axis, keepdims=True)
        return np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis)

    @staticmethod
    def log_softmax(values: np.ndarray) -> np.ndarray:
        below_top = values - values.max(-1, keepdims=True)
        return below_top - np.log(np.exp(below_top).sum(-1, keepdims=True))


@dataclass(frozen=True)
class Calibration(Record):
    """The choices made on validation after training. `calibration_search` makes them.

    Attributes:
        temperatures: One for each head in use.
        join: "mean" averages the heads' softmaxes (AN-GZSL, eq. 1, halved to sum to 1).
            "product" multiplies them, each to the power of its weight.
        weights: Of the heads in a product. A head that is not listed has weight 1.
        passes: How many Monte-Carlo dropout passes are averaged. 0 turns dropout off.
        offset: Subtracted from the seen classes' log-probabilities (Chao et al. 2016).
        final_temperature: Applied last. It changes the confidence and no prediction.
        unseen_share: The share of unseen-class traffic that the offset was chosen for, or None
            if it was chosen for H.
        kept_share: A seen class bears less than the offset, where it would otherwise keep less
            than this share of its training rows from unseen classes.
    """

    temperatures: dict[str, float]
    join: str = "mean"
    weights: dict[str, float] = field(default_factory=dict)
    passes: int = 0
    offset: float = 0.0
    final_temperature: float = 1.0
    unseen_share: float | None = None
    kept_share: float = 0.0

    def joins_like(self, other: "Calibration") -> bool:
        """Whether both give the same scores before the offset."""
        fields = ("temperatures", "join", "weights", "passes")
        return all(self[field] == other[field] for field in fields)

    def joined(self, scores: Mapping[str, Array], ops: Any = NumpyOps) -> Array:
        """Log-probabilities [batch, classes] before the offset.

        Args:
            scores: [batch, passes, classes] for each head. A head without dropout has one pass.
            ops: `keras.ops`, inside a model.
        """
        return _mean_softmax(self._logits(scores), ops)

    def relative(self, scores: Mapping[str, Array], ops: Any = NumpyOps) -> Array:
        """`joined` but for a constant in each row, which spares a lone softmax."""
        logits = self._logits(scores)
        is_lone = len(logits) == 1 and logits[0].shape[1] == 1
        return logits[0][:, 0] if is_lone else _mean_softmax(logits, ops)

    def raw(self, scores: Mapping[str, Array], ops: Any = NumpyOps) -> Array:
        """Like `joined`, but with no softmax, so that all may be low for a row of no class."""
        logits = [
            head[:, 0] if head.shape[1] == 1 else ops.mean(head, 1) for head in self._logits(scores)
        ]
        return sum(logits[1:], logits[0]) / np.float32(len(logits)) if logits[1:] else logits[0]

    def _logits(self, scores: Mapping[str, Array]) -> list[Array]:
        logits = [
            scores[head] * np.float32(self.weights.get(head, 1.0) / temperature)
            for head, temperature in self.temperatures.items()
        ]
        return [sum(logits[1:], logits[0])] if self.join == "product" else logits

    def final_logits(self, joined: Array, seen: np.ndarray, relief: np.ndarray | float) -> Array:
        """[batch, classes], given the mask `seen` and each class's `relief` from the offset."""
        shift = (relief - self.offset * seen).astype(np.float32)
        return (joined + shift) / np.float32(self.final_temperature)

    def balanced(
        self, joined: np.ndarray, seen: np.ndarray, relief: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """The `final_logits` as log-probabilities."""
        return NumpyOps.log_softmax(self.final_logits(joined, seen, relief))


def _mean_softmax(logits: list[Array], ops: Any) -> Array:
    """The logarithm of its mean over each expert's passes, and then over the experts."""
    experts = [_log_mean(ops.log_softmax(each), ops) for each in logits]
    return _log_mean(ops.stack(experts, axis=1), ops)


def _log_mean(log_probabilities: Array, ops: Any) -> Array:
    """From [batch, count, classes] to [batch, classes]."""
    count = log_probabilities.shape[1]
    if count == 1:
        return log_probabilities[:, 0]
    return ops.logsumexp(log_probabilities, axis=1) - math.log(count)
