"""`gzsl predict`: the most probable classes of photographs or rows of features."""

import argparse
import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gzsl_keras.cli.process import start_tensorflow
from gzsl_keras.errors import InputError
from gzsl_keras.reporting.escaping import spreadsheet_text
from gzsl_keras.reporting.terminal import aligned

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
    start_tensorflow()
    from gzsl_keras.trained_model import TrainedModel

    model = TrainedModel.load(flags.model)
    classifier = model.classifier
    answers: list[dict[str, Any]] = []
    for names, features in _read(flags.inputs, model):
        rows = (row for chunk in classifier.predict_chunks(features) for row in chunk)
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


def _read(inputs: list[Path], model: "TrainedModel") -> Iterator[tuple[list[str], np.ndarray]]:
    """Yields each row's name, and features [rows, width]: feature files first, then images."""
    from gzsl_keras.data.example_table import FEATURE_SUFFIXES, read_features
    from gzsl_keras.data.image_files import find_images

    tables = [path for path in inputs if path.suffix.lower() in FEATURE_SUFFIXES]
    for path in tables:
        features = read_features(path, model.result.data["feature_columns"])
        try:
            model.classifier.check_features(features)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        yield [f"{path}:{row + 1}" for row in range(len(features))], features
    if others := [path for path in inputs if path not in tables]:
        images = find_images(others)
        if (encoder := model.classifier.image_encoder) is None:
            raise InputError("this model was trained on features, so it cannot read photographs")
        yield [str(path) for path in images], encoder.encode_files(images)
