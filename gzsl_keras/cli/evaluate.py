"""`gzsl evaluate`: a stored model's figures on a data set's test rows."""

import argparse
import json
import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gzsl_keras.cli.datasets import BENCHMARKS, BenchmarkLoader, add_source_flag, ready_task
from gzsl_keras.cli.process import start_tensorflow
from gzsl_keras.data.names import name_key
from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Task
from gzsl_keras.errors import InputError
from gzsl_keras.metrics import measure
from gzsl_keras.reporting.terminal import figures_table
from gzsl_keras.serving.versions import Stored

if TYPE_CHECKING:
    from gzsl_keras.classifier import Classifier

logger = logging.getLogger(__name__)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help=f"a folder, or {BENCHMARKS}")
    add_source_flag(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def evaluate(flags: argparse.Namespace, load_benchmark: BenchmarkLoader) -> None:
    Stored.find(flags.model)  # A mistyped path need not wait for TensorFlow.
    start_tensorflow()
    from gzsl_keras.data.readers.folder import read_test_rows
    from gzsl_keras.trained_model import TrainedModel

    model = TrainedModel.load(flags.model)
    classifier = model.classifier
    if task := ready_task(flags.dataset, flags.source, load_benchmark):
        rows = _in_model_order(task, classifier)
    else:
        columns = model.result.data["feature_columns"]
        rows = read_test_rows(
            Path(flags.dataset), classifier.class_names, classifier.image_encoder, columns
        )
    outcomes = classifier.outcomes(rows, {"model": classifier.calibration})["model"]
    figures = asdict(measure(outcomes, classifier.seen))
    if flags.json:
        print(json.dumps({"dataset": flags.dataset, "rows": len(rows), "test": figures}, indent=1))
    else:
        print(figures_table("Test", {f"{len(rows)} rows of {flags.dataset}": figures}))


def _in_model_order(task: Task, classifier: "Classifier") -> Rows:
    """The task's test rows, with labels that count the classifier's classes."""
    if task.test is None:
        raise InputError(f"{task.origin.name} has no test rows")
    positions = {name_key(name): index for index, name in enumerate(classifier.class_names)}
    names = task.problem.class_names
    labels = np.array([positions.get(name_key(name), -1) for name in names])[task.test.labels]
    if labels.min() < 0:
        raise InputError(f"the model has no class {names[task.test.labels[labels.argmin()]]!r}")
    if (classifier.seen[labels] != task.problem.seen[task.test.labels]).any():
        logger.warning(
            "%s has other seen classes than the model, so its test rows may have been trained on.",
            task.origin.name,
        )
    return replace(task.test, labels=labels)
