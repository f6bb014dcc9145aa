"""Matrix products at a chosen precision."""

from pathlib import Path

import tensorflow as tf


def resolve_precision(precision: str) -> str:
    """Turns "auto" into "bfloat16" where the hardware multiplies it natively, else "float32".

    This asks the hardware and never the clock, so that a seed always gives the same model.
    """
    if precision != "auto":
        return precision
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        native = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    else:
        processor = Path("/proc/cpuinfo")
        flags = processor.read_text().split() if processor.exists() else []
        native = "avx512_bf16" in flags or "amx_bf16" in flags
    return "bfloat16" if native else "float32"


def product(left: tf.Tensor, right: tf.Tensor, precision: str, **transposes: bool) -> tf.Tensor:
    """left @ right as float32, with the factors rounded to `precision`."""
    result = tf.matmul(tf.cast(left, precision), tf.cast(right, precision), **transposes)
    return tf.cast(result, tf.float32)
