"""Gaussians with full covariances: mixing them, and reading attributes from their densities."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

# Signals are far from Gaussian, so a likelihood ratio overstates the evidence about so many times.
OVERSTATEMENT = 5.0
# Of a mixture's mean variance. Ties between signals that hold in a few classes need not in another.
MIXTURE_RIDGE = 0.03


def mixed_gaussians(
    shares: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The means and covariances of mixtures of Gaussians, for shares [mixtures, parts]."""
    shares = shares / shares.sum(axis=1, keepdims=True, dtype=float)
    centres = shares @ means
    gaps = means - centres[:, None]
    between = (gaps * shares[:, :, None]).transpose(0, 2, 1) @ gaps
    return centres, np.tensordot(shares, covariances, 1) + between


def factored(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each covariance, a matrix that whitens rows, and half of its log-determinant."""
    roots = np.linalg.cholesky(covariances)
    return np.linalg.inv(roots).transpose(0, 2, 1), np.log(roots.diagonal(0, 1, 2)).sum(axis=1)


def squared_distances(features: tf.Tensor, means: tf.Tensor, whiteners: tf.Tensor) -> tf.Tensor:
    """[batch, Gaussians], Mahalanobis's."""
    gaps = features[None] - means[:, None]
    return tf.transpose(tf.reduce_sum((gaps @ whiteners) ** 2, axis=2))


@keras.saving.register_keras_serializable(package="gzsl_keras")
class AttributeReader(keras.layers.Layer):
    """From features [batch, width] to each attribute's probability less its prior.

    It compares two Gaussians: of the classes that have the attribute, and of those that lack it.
    """

    def __init__(self, width: int, attributes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.means, self.whiteners, self.log_volumes = (
            self.add_weight((2 * attributes, *shape), "zeros", trainable=False)
            for shape in [(width,), (width, width), ()]
        )
        self.priors = self.add_weight((attributes,), "zeros", trainable=False)
        self.built = True

    @classmethod
    def of(
        cls, means: np.ndarray, covariances: np.ndarray, degrees: np.ndarray
    ) -> "AttributeReader":
        """From classes' Gaussians, and their `degrees` [classes, attributes], from 0 to 1."""
        shares = np.vstack([degrees.T, 1 - degrees.T])
        means, covariances = mixed_gaussians(shares, means, covariances)
        variances = covariances.diagonal(0, 1, 2).mean(axis=1)[:, None, None]
        covariances += MIXTURE_RIDGE * variances * np.eye(means.shape[1])
        reader = cls(means.shape[1], degrees.shape[1])
        reader.set_weights([means, *factored(covariances), degrees.mean(axis=0)])
        return reader

    def call(self, features: tf.Tensor) -> tf.Tensor:
        densities = -squared_distances(features, self.means, self.whiteners) / 2 - self.log_volumes
        having, lacking = tf.split(densities, 2, axis=1)
        odds = tf.math.log(self.priors / (1 - self.priors)) + (having - lacking) / OVERSTATEMENT
        return tf.sigmoid(odds) - self.priors

    def get_config(self) -> dict[str, Any]:
        sizes = {"width": self.means.shape[1], "attributes": self.priors.shape[0]}
        return super().get_config() | sizes
