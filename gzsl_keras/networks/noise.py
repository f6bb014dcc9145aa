"""Random numbers that are a function of a key alone, so that they have no state to save.

A key is int64 [2]: a seed and the number of a draw. It goes to Philox as its key and the high half
of its counter. `tf.random.stateless_normal` would scramble it first, which XLA makes several times
slower on a CPU.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import tensorflow as tf

Shape: TypeAlias = Sequence[int | tf.Tensor] | tf.Tensor


def split_key(key: tf.Tensor, count: int) -> list[tf.Tensor]:
    """Keys for independent draws."""
    return [key + [0, index] for index in range(count)]  # noqa: RUF005


def normal(shape: Shape, key: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.StatelessRandomNormalV2(shape=shape, **_philox(key))


def uniform(shape: Shape, key: tf.Tensor) -> tf.Tensor:
    """In [0, 1)."""
    return tf.raw_ops.StatelessRandomUniformV2(shape=shape, **_philox(key))


def indices(count: int | tf.Tensor, below: int, key: tf.Tensor) -> tf.Tensor:
    """int32 [count], in [0, below)."""
    return tf.raw_ops.StatelessRandomUniformIntV2(
        shape=[count], minval=0, maxval=below, **_philox(key)
    )


def dropout(features: tf.Tensor, rate: float, key: tf.Tensor) -> tf.Tensor:
    if not rate:
        return features
    return tf.where(uniform(tf.shape(features), key) < rate, 0.0, features / (1 - rate))


def jitter(values: tf.Tensor, deviation: float, key: tf.Tensor) -> tf.Tensor:
    """Adds Gaussian noise. On semantics it acts as a ridge does: no class is known exactly."""
    return deviation * normal(values.shape, key) + values if deviation else values


def _philox(key: tf.Tensor) -> dict[str, Any]:
    words = tf.cast(key, tf.uint64)
    counter = tf.concat([tf.zeros([1], tf.uint64), words[1:]], axis=0)
    return {"key": words[:1], "counter": counter, "alg": tf.random.Algorithm.PHILOX.value}
