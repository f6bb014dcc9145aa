"""What examples and unlabelled rows add to a model's scores, for NumPy and for Keras alike."""

from typing import Any, NamedTuple

import numpy as np

from gzsl_keras.measures.calibration import Array, NumpyOps


class MovedMeans(NamedTuple):
    """The part that is linear in the rows.

    Attributes:
        centre: [units], which the rows lose before they are normalised again.
        kernel: [units, classes].
        bias: [classes].
        replaced: [classes], the share of the method's own score that gives way.
        maturity: [classes], how far each has come from an unseen class, 0, to a seen one, 1.
    """

    centre: Array
    kernel: Array
    bias: Array
    replaced: Array
    maturity: Array

    def added(self, rows: Array, scores: Array, ops: Any) -> Array:
        own = scores - ops.mean(scores, axis=1, keepdims=True)
        return ops.matmul(rows, self.kernel) + self.bias - own * self.replaced


class Claims(NamedTuple):
    """The part by which a class is a mixture of its own mean and of the clusters that it may be.

    With m a score in the memory's space, class c gains log(a_c + sum_k p_kc exp(m_k - m_c)). So a
    row of a cluster goes to the cluster's likeliest class, and a class that took a stranger for
    its own still keeps its rows.

    Attributes:
        cluster_kernel: [units, clusters], for m_k.
        cluster_bias: [clusters].
        class_kernel: [units, classes], for m_c.
        class_bias: [classes].
        chances: [clusters, classes], p.
        log_absence: [classes], log a: that the class is none of the clusters.
    """

    cluster_kernel: Array
    cluster_bias: Array
    class_kernel: Array
    class_bias: Array
    chances: Array
    log_absence: Array

    def added(self, rows: Array, ops: Any) -> Array:
        clusters = ops.matmul(rows, self.cluster_kernel) + self.cluster_bias
        top = ops.max(clusters, axis=1, keepdims=True)
        mixed = ops.matmul(ops.exp(clusters - top), self.chances) + np.float32(1e-30)
        present = ops.log(mixed) + top - ops.matmul(rows, self.class_kernel) - self.class_bias
        larger = ops.maximum(present, self.log_absence)
        return larger + ops.log(ops.exp(present - larger) + ops.exp(-larger + self.log_absence))


class Change(NamedTuple):
    moved: MovedMeans
    claims: Claims | None

    def added(self, rows: Array, scores: Array, ops: Any = NumpyOps) -> Array:
        """[batch, classes], for centred `rows` [batch, units] and the method's own `scores`."""
        moved = self.moved.added(rows, scores, ops)
        return moved if self.claims is None else moved + self.claims.added(rows, ops)
