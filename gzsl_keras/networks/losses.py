"""Losses as plain functions. Each takes scores [batch, classes] and returns [batch]."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

Loss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def cross_entropy(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """-log softmax(scores)[label] (DCN, eq. 6)."""
    return -_own(tf.nn.log_softmax(scores), labels)


def entropy(scores: tf.Tensor) -> tf.Tensor:
    """The entropy of softmax(scores) (DCN, eq. 8), from log-softmax so that 0 log 0 is 0."""
    log_probabilities = tf.nn.log_softmax(scores)
    return -tf.reduce_sum(tf.exp(log_probabilities) * log_probabilities, axis=1)


def squared_error_to(targets: np.ndarray) -> Loss:
    """The loss |output - targets[label]|^2, for targets [classes, width]."""
    return lambda outputs, labels: tf.reduce_sum((outputs - tf.gather(targets, labels)) ** 2, 1)


def summed_violations(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """DeViSE's hinge rank loss (Frome et al. 2013, eq. 1)."""
    return tf.reduce_sum(_violations(scores, labels), axis=1)


def worst_violation(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """SJE's structured hinge loss (Akata et al. 2015)."""
    return tf.reduce_max(_violations(scores, labels), axis=1)


def mean_violation(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """AN-GZSL's semantic loss (eq. 7 to 9), whose sign and margin the paper prints reversed."""
    return summed_violations(scores, labels) / tf.maximum(_violation_count(scores, labels), 1)


def rank_weighted_violation(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """ALE's loss (Akata et al. 2016): the mean violation times 1 + 1/2 + ... + 1/count."""
    ranks = tf.range(1, scores.shape[1] + 1, dtype=scores.dtype)
    counted = ranks <= _violation_count(scores, labels)[:, None]
    return mean_violation(scores, labels) * tf.reduce_sum(tf.where(counted, 1 / ranks, 0), axis=1)


def _violations(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """[batch, classes]: max(0, 1 + s_c - s_y), and 0 for the true class."""
    margins = 1 - tf.one_hot(labels, scores.shape[1])
    return tf.nn.relu(margins + scores - _own(scores, labels)[:, None])


def _violation_count(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    # A comparison has no gradient, so none flows through the count.
    return tf.reduce_sum(tf.cast(_violations(scores, labels) > 0, scores.dtype), axis=1)


def _own(scores: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(scores * tf.one_hot(labels, scores.shape[1]), axis=1)
