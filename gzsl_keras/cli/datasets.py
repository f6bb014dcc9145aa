"""The flags that name a data set, and loading what they name."""

import argparse
from collections.abc import Callable
from pathlib import Path

from gzsl_keras.data.encoders.encoder_names import DEFAULT_BACKBONE, DEFAULT_TEXT_ENCODER
from gzsl_keras.data.task import Task
from gzsl_keras.errors import InputError

# Takes a name and a source, and returns None if the name is no benchmark's. The trainers pass
# it in, since the library does not import the TFDS builders.
BenchmarkLoader = Callable[[str, Path | None], Task | None]

# Asking the builders for their names would start TensorFlow.
READ_FROM_FILES = ("flo", "cub", "sun", "awa1", "awa2", "apy", "imagenet")
RENDERED = ("glyphs",)
BENCHMARKS = f"{', '.join(READ_FROM_FILES + RENDERED)}, cub/sentences or NAME/standard"


def add_source_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--source",
        type=Path,
        metavar="PATH",
        help="a benchmark's folder or zip, instead of a download",
    )


def add_dataset_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("data")
    group.add_argument(
        "--dataset", required=True, metavar="NAME|PATH", help=f"your own folder, or {BENCHMARKS}"
    )
    add_source_flag(group)
    group.add_argument(
        "--backbone", default=DEFAULT_BACKBONE, help="encodes your photographs (%(default)s)"
    )
    group.add_argument(
        "--text-encoder", default=DEFAULT_TEXT_ENCODER, help="encodes descriptions (%(default)s)"
    )


def ready_task(dataset: str, source: Path | None, load_benchmark: BenchmarkLoader) -> Task | None:
    """A benchmark, or a folder in its layout. None for a user's folder, which needs encoders."""
    from gzsl_keras.data.readers.mat import is_mat_folder, read_mat_task

    if task := load_benchmark(dataset, source):
        return task
    if not Path(dataset).is_dir():
        raise InputError(f"{dataset} is neither a folder nor one of {BENCHMARKS}")
    if source:
        raise InputError("--source goes with a benchmark's name, not with a folder")
    return read_mat_task(Path(dataset)) if is_mat_folder(Path(dataset)) else None


def load_task(flags: argparse.Namespace, load_benchmark: BenchmarkLoader) -> Task:
    if task := ready_task(flags.dataset, flags.source, load_benchmark):
        return task
    from gzsl_keras.data.readers.folder import read_folder

    return read_folder(Path(flags.dataset), flags.backbone, flags.text_encoder)
