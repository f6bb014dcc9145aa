"""From heads of scores to probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import tensorflow as tf

Scores = Mapping[str, tf.Tensor | np.ndarray]
T = TypeVar("T")


def by_head(members: Mapping[str, Mapping[str, T]]) -> dict[str, T]:
    """What each member has for each of its heads, under a calibration's names: "member.head"."""
    return {
        f"{member}.{head}": value
        for member, heads in members.items()
        for head, value in heads.items()
    }


@dataclass(frozen=True)
class Calibration:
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
    """

    temperatures: dict[str, float]
    join: str = "mean"
    weights: dict[str, float] = field(default_factory=dict)
    passes: int = 0
    offset: float = 0.0
    final_temperature: float = 1.0
    unseen_share: float | None = None

    def joined(self, scores: Scores) -> tf.Tensor:
        """Log-probabilities [batch, classes] before the offset.

        Args:
            scores: [batch, passes, classes] for each head. A head without dropout has one pass.
        """
        logits = [
            tf.multiply(scores[head], self.weights.get(head, 1.0) / temperature)
            for head, temperature in self.temperatures.items()
        ]
        if self.join == "product":
            logits = [sum(logits[1:], logits[0])]
        experts = [_log_mean(tf.nn.log_softmax(head), axis=1) for head in logits]
        return _log_mean(tf.stack(experts), axis=0)

    def balanced(self, joined: tf.Tensor | np.ndarray, seen: np.ndarray) -> tf.Tensor:
        """Final log-probabilities [batch, classes], given the mask `seen` [classes]."""
        shifted = joined - (self.offset * seen).astype(np.float32)
        return tf.nn.log_softmax(shifted / np.float32(self.final_temperature))


def _log_mean(log_probabilities: tf.Tensor, axis: int) -> tf.Tensor:
    count = log_probabilities.shape[axis]
    if count == 1:
        return tf.squeeze(log_probabilities, axis)
    return tf.reduce_logsumexp(log_probabilities, axis) - math.log(count)
