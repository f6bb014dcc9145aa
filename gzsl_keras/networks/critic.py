"""The conditional critic of a WGAN-GP, with its gradients in closed form."""

from typing import Any

import keras
import tensorflow as tf

from gzsl_keras.networks.layers import LEAK
from gzsl_keras.networks.network import Losses
from gzsl_keras.networks.products import product, summed_outer_product

# Keeps the norm's gradient finite where the critic is flat.
NORM_EPSILON = 1e-12


@keras.saving.register_keras_serializable(package="gzsl_keras")
class Critic(keras.layers.Layer):
    """d(x, a) = w . leaky_relu(x W + a V + b). An output bias would cancel in every loss.

    Args:
        feature_width: Of x.
        semantic_width: Of a.
        hidden: Units in the hidden layer.
        precision: Of the matrix products, "float32" or "bfloat16".
        seed: Of the initial weights.
    """

    def __init__(
        self,
        feature_width: int,
        semantic_width: int,
        hidden: int,
        precision: str = "float32",
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.precision = precision
        self.feature_kernel, self.semantic_kernel, self.output_kernel = (
            self.add_weight(shape, keras.initializers.RandomNormal(0, 0.02, seed + index))
            for index, shape in enumerate(
                [(feature_width, hidden), (semantic_width, hidden), (hidden,)]
            )
        )
        self.bias = self.add_weight((hidden,), "zeros")
        self.built = True

    def call(self, features: tf.Tensor, semantics: tf.Tensor) -> tf.Tensor:
        """[batch], for features [batch, feature width] and semantics [batch, semantic width]."""
        shift = product(semantics, self.semantic_kernel, self.precision) + self.bias
        hidden = product(features, self.feature_kernel, self.precision) + shift
        return tf.reduce_sum(tf.nn.leaky_relu(hidden, LEAK) * self.output_kernel, axis=1)

    def gradients(
        self,
        real: tf.Tensor,
        generated: tf.Tensor,
        semantics: tf.Tensor,
        mix: tf.Tensor,
        penalty_weight: float,
    ) -> tuple[list[tf.Tensor], Losses]:
        """The gradients of minus eq. 5 of AN-GZSL, in the order of `trainable_variables`.

        The first layer is linear, so the mixed row's pre-activation is the same mix of the other
        two. The activation is its input times a locally constant slope, so one product with the
        slopes gives the gradients of both W and w, the penalty's share included.

        Args:
            real: [batch, feature width].
            generated: The same shape, for the same classes.
            semantics: [batch, semantic width].
            mix: [batch, 1], the real row's share of the row at which the penalty is taken.
            penalty_weight: Kappa in eq. 5.
        """
        # One read of each weight, on which its own gradient depends. Without XLA, TensorFlow's
        # graph optimiser lets the update overtake any further read.
        feature_kernel, semantic_kernel, output_kernel, bias = map(
            tf.convert_to_tensor, self.trainable_variables
        )
        rows = tf.cast(tf.shape(real)[0], tf.float32)
        both = tf.concat([real, generated], axis=0)
        shift = product(semantics, semantic_kernel, self.precision) + bias
        at_real, at_generated = (
            half + shift for half in tf.split(product(both, feature_kernel, self.precision), 2)
        )
        real_slope, generated_slope, mixed_slope = (
            tf.where(hidden > 0, 1.0, LEAK)
            for hidden in (at_real, at_generated, mix * at_real + (1 - mix) * at_generated)
        )
        by_features = product(
            mixed_slope * output_kernel, feature_kernel, self.precision, transpose_b=True
        )
        norm = tf.sqrt(tf.reduce_sum(by_features**2, axis=1, keepdims=True) + NORM_EPSILON)
        penalty_pull = by_features * (2 * penalty_weight * (norm - 1) / norm)

        inputs = tf.concat([-real, generated, penalty_pull], axis=0) / rows
        slopes = tf.concat([real_slope, generated_slope, mixed_slope], axis=0)
        by_kernel = summed_outer_product(inputs, slopes, self.precision)
        slope_gap = (generated_slope - real_slope) / rows
        activation_gap = at_generated * generated_slope - at_real * real_slope
        gradients = [
            by_kernel * output_kernel,
            summed_outer_product(semantics, slope_gap * output_kernel, self.precision),
            tf.reduce_sum(by_kernel * feature_kernel, axis=0)
            + tf.reduce_sum(slope_gap * shift, axis=0),
            tf.reduce_sum(slope_gap, axis=0) * output_kernel,
        ]
        losses = {
            "wasserstein": -tf.reduce_sum(activation_gap * output_kernel) / rows,
            "penalty": tf.reduce_mean((norm - 1) ** 2),
        }
        return gradients, losses
