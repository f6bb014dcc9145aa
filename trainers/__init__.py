"""Entry points, run as `python -m trainers.NAME`."""

from pathlib import Path

from gzsl_keras.data.task import Task


def load_benchmark(name: str, source: Path | None) -> Task | None:
    """The benchmark called `name`, if there is one."""
    from tfds_builders import loading  # It imports TensorFlow, which `--help` must not wait for.

    return loading.load_benchmark(name, source) if loading.is_benchmark(name) else None
