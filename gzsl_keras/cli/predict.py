"""`gzsl predict`: the most probable classes of photographs or rows of features."""

import argparse
import csv
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gzsl_keras.cli.process import start_tensorflow
from gzsl_keras.errors import InputError
from gzsl_keras.reporting.escaping import spreadsheet_text
from gzsl_keras.reporting.terminal import aligned
from gzsl_keras.serving.versions import Stored

if TYPE_CHECKING:
    from gzsl_keras.trained_model import TrainedModel


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="images, folders, or feature files")
    add("--top", "-k", type=int, default=3, metavar="K", help="classes per input (%(default)s)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print a JSON list")
    form.add_argument("--csv", action="store_true", help="print CSV")


def predict(flags: argparse.Namespace) -> None:
    if flags.top < 1:
        raise InputError(f"--top must be at least 1, not {flags.top}")
    Stored.find(flags.model)  # A mistyped path need not wait for TensorFlow.
    for path in flags.inputs:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
    start_tensorflow()
    from gzsl_keras.trained_model import TrainedModel

    model = TrainedModel.load(flags.model)
    classifier = model.classifier
    answers: list[dict[str, Any]] = []
    for source, names, features in _read(flags.inputs, model):
        rows = _probabilities(model, source, features)
        for name, row in zip(names, rows, strict=True):
            top = [
                {
                    "class": classifier.class_names[index],
                    "probability": float(row[index]),
                    "seen": bool(classifier.seen[index]),
                }
                for index in np.argsort(-row, kind="stable")[: flags.top]
            ]
            answers.append({"input": name, "top": top})
    if flags.json:
        print(json.dumps(answers, indent=1))
        return
    table = [["input", "rank", "class", "probability", "kind"]] + [
        [
            answer["input"],
            str(rank),
            entry["class"],
            f"{entry['probability']:.4f}",
            "seen" if entry["seen"] else "unseen",
        ]
        for answer in answers
        for rank, entry in enumerate(answer["top"], 1)
    ]
    if flags.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(map(spreadsheet_text, row) for row in table)
    else:
        print(aligned(table, left=(0, 2, 4)))


def _read(inputs: list[Path], model: "TrainedModel") -> Iterator[tuple[str, list[str], np.ndarray]]:
    """Yields a source, its rows' names and features [rows, width]: files first, then images."""
    from gzsl_keras.data.readers.example_table import FEATURE_SUFFIXES, read_features
    from gzsl_keras.data.readers.image_files import find_images

    tables = [path for path in inputs if path.suffix.lower() in FEATURE_SUFFIXES]
    for path in tables:
        features = read_features(path, model.result.data["feature_columns"])
        source = _printable(path)
        yield source, [f"{source}:{row + 1}" for row in range(len(features))], features
    if others := [path for path in inputs if path not in tables]:
        if (encoder := model.classifier.image_encoder) is None:
            raise InputError(
                f"{others[0]}: this model was trained on features, "
                f"so it reads only {', '.join(FEATURE_SUFFIXES)} files"
            )
        images = find_images(others)
        yield "the photographs", [_printable(path) for path in images], encoder.encode_files(images)


def _probabilities(
    model: "TrainedModel", source: str, features: np.ndarray
) -> Iterator[np.ndarray]:
    try:
        for chunk in model.classifier.predict_chunks(features):
            yield from chunk
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _printable(path: Path) -> str:
    """A file's name need not be UTF-8, but the output is."""
    return os.fsencode(path).decode(errors="backslashreplace")
