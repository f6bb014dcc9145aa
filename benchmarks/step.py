"""One generator step at the published FLO sizes, against plain autodiff and the bare arithmetic."""

from unittest import mock

import numpy as np
import tensorflow as tf

from benchmarks.measuring import side_by_side
from gzsl_keras.networks import generator
from gzsl_keras.networks.augmentation import AugmentationNetwork
from gzsl_keras.networks.critic import Critic
from gzsl_keras.networks.generator import Generator
from gzsl_keras.networks.layers import fixed_dense
from gzsl_keras.networks.products import product, resolve_precision

FEATURES, SEMANTICS, HIDDEN, BATCH, CRITIC_STEPS = 2048, 1024, 4096, 64, 5
CLASSES, SEEN = 102, 82


class PlainNetwork(AugmentationNetwork):
    """The same step as it is usually written: a generator call and nested tapes per critic step."""

    def train_step(self, data: tuple[tf.Tensor, tf.Tensor]) -> dict[str, tf.Tensor]:
        noise, mix, unseen, generator_noise = self.draw(CRITIC_STEPS * BATCH)
        critic: Critic = self.critic
        shares = (tf.split(values, CRITIC_STEPS) for values in (*data, noise, mix))
        for real, labels, own_noise, own_mix in zip(*shares, strict=True):
            semantics = tf.gather(self.semantics, labels)
            generated = self.generator(semantics, own_noise)
            mixed = own_mix * real + (1 - own_mix) * generated
            with tf.GradientTape() as outer:
                with tf.GradientTape() as inner:
                    inner.watch(mixed)
                    at_mixed = critic(mixed, semantics)
                penalty = (tf.norm(inner.gradient(at_mixed, mixed), axis=1) - 1) ** 2
                gap = critic(generated, semantics) - critic(real, semantics)
                loss = tf.reduce_mean(gap + self.penalty_weight * penalty)
            variables = critic.trainable_variables
            self.critic_optimizer.apply(outer.gradient(loss, variables), variables)
        gradients, losses = self.generator_gradients(labels, unseen, generator_noise)
        self.generator_optimizer.apply(gradients, self.generator_variables)
        return losses


def operations() -> float:
    """Floating-point operations in the matrix products of `AugmentationNetwork`'s step."""
    inputs, outputs, semantic = (width * HIDDEN for width in (2 * SEMANTICS, FEATURES, SEMANTICS))
    critic = CRITIC_STEPS * (inputs + outputs + 6 * outputs + 2 * semantic)
    own = 2 * (2 * inputs + 3 * outputs + 2 * FEATURES * SEMANTICS) + 2 * outputs + semantic
    return 2 * BATCH * (critic + own)


def measure_step() -> dict[str, float]:
    """Seconds for the "fast" step. Then, in float32: the "same", "plain" and its "arithmetic"."""
    random = np.random.default_rng(0)
    semantics = random.normal(size=(CLASSES, SEMANTICS)) / SEMANTICS**0.5
    rows = CRITIC_STEPS * BATCH
    batch = tf.random.uniform((rows, FEATURES)), tf.random.uniform([rows], 0, SEEN, tf.int32)

    def step_of(kind: type[AugmentationNetwork], precision: str) -> tf.types.experimental.Callable:
        network = kind(
            Generator(SEMANTICS, FEATURES, SEMANTICS, HIDDEN, "relu", precision),
            semantics,
            np.arange(CLASSES) < SEEN,
            critic_steps=CRITIC_STEPS,
            regressor=fixed_dense(random.normal(0, 0.02, (FEATURES, SEMANTICS))),
            generator_rate=1e-4,
            critic_rate=1e-4,
        )
        return tf.function(network.train_step, jit_compile=True, autograph=False)

    fast = step_of(AugmentationNetwork, resolve_precision("auto"))
    same, plain = step_of(AugmentationNetwork, "float32"), step_of(PlainNetwork, "float32")
    with mock.patch.object(generator, "trainable_product", product):
        plain(batch)  # Traced with TensorFlow's own gradients of the products.
    square, multiply = tf.random.normal((2048, 2048)), tf.function(tf.matmul, jit_compile=True)
    seconds = side_by_side(
        {
            "fast": lambda: fast(batch)["generator_loss"].numpy(),
            "same": lambda: same(batch)["generator_loss"].numpy(),
            "plain": lambda: plain(batch)["generator_loss"].numpy(),
            "arithmetic": lambda: multiply(square, square)[0, 0].numpy(),
        },
        repeats=15,
    )
    return seconds | {"arithmetic": seconds["arithmetic"] * operations() / (2 * 2048**3)}
