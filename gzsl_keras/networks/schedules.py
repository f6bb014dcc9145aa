"""Learning-rate schedules that Keras lacks."""

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="gzsl_keras")
class PowerDecay(keras.optimizers.schedules.LearningRateSchedule):
    """rate (1 + 0.01 step)^-0.75, as in DCN's released code."""

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        return self.rate * (1 + 0.01 * tf.cast(step, tf.float32)) ** -0.75

    def get_config(self) -> dict[str, float]:
        return {"rate": self.rate}
