"""Novelty and prediction sets, by operations that LiteRT has built in."""

import numpy as np
import tensorflow as tf

from gzsl_keras.measures.thresholds import Thresholds
from gzsl_keras.networks.memory import Correction

NEVER = float(np.finfo(np.float32).max)


def novelty(
    scores: tf.Tensor,
    change: tf.Tensor | float,
    thresholds: Thresholds,
    seen: np.ndarray,
    correction: Correction | None,
) -> dict[str, tf.Tensor]:
    """[batch] each: by how much the nearest class misses its bar, and whether all miss theirs.

    `scores` [batch, classes] are the method's own, and `change` is what the `correction` adds.
    """
    offsets = ~seen * (0.0 if correction is None else correction.offset)

    def shortfall(scores: tf.Tensor, maturity: np.ndarray, rivals: float) -> tf.Tensor:
        return tf.reduce_min(thresholds.least_scores(maturity, offsets, rivals) - scores, 1)

    flagging, maturity = shortfall(scores, seen, (~seen).sum()), _maturity(seen, correction)
    if correction is not None:
        # Only the method's own bars were validated, so an update may only accept more rows.
        scores = scores + change
        flagging = tf.minimum(flagging, shortfall(scores, maturity, (1 - maturity).sum()))
    limit = NEVER if thresholds.score_bars is None else 0.0
    # The bars that flag equally many rows of each side lie too far apart to rank rows well.
    ranking = shortfall(scores, maturity, 0) / thresholds.score_spread
    return {"novelty": ranking, "none_of_these": flagging > limit}


def prediction_sets(
    probabilities: tf.Tensor,
    thresholds: Thresholds,
    seen: np.ndarray,
    correction: Correction | None,
) -> tf.Tensor:
    """bool [batch, classes]. The most probable class is always in the set."""
    if thresholds.set_bars is None:  # Then the probabilities are taken at their word.
        ranked = tf.math.top_k(probabilities, len(seen)).values
        needed = tf.cumsum(ranked, 1) - ranked < thresholds.coverage
        return probabilities >= tf.reduce_min(tf.where(needed, ranked, 1.0), 1, keepdims=True)
    bars = thresholds.least_probabilities(_maturity(seen, correction))
    return probabilities >= tf.minimum(bars, tf.reduce_max(probabilities, 1, keepdims=True))


def _maturity(seen: np.ndarray, correction: Correction | None) -> np.ndarray:
    with tf.init_scope():
        grown = 0.0 if correction is None else correction.change.moved.maturity.numpy()
        return np.maximum(seen, grown)
