"""Describing the data, and measuring a finished model on held-out rows."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gzsl_keras.calibration import Calibration, by_head
from gzsl_keras.classifier import Classifier
from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Task
from gzsl_keras.metrics import Curve, measure
from gzsl_keras.trained_model import TrainedModel

CURVE_POINTS = 101
PROFILE_ROWS, PROFILE_FEATURES = 4096, 64


def describe_data(task: Task, classifier: Classifier) -> dict[str, Any]:
    """The `data` of a `Result`. Nothing in it depends on the test rows."""
    problem = task.problem
    spaced = np.linspace(0, len(problem.train) - 1, min(len(problem.train), PROFILE_ROWS))
    sample = problem.train.features[spaced.astype(int)][:, :PROFILE_FEATURES]
    fine_tuned = classifier.image_encoder is not problem.image_encoder
    return asdict(task.origin) | {
        "features": task.origin.features + (", fine-tuned" if fine_tuned else ""),
        "fingerprint": problem.fingerprint,
        "training_rows": len(problem.train),
        "width": problem.train.width,
        "backbone": problem.image_encoder and problem.image_encoder.preset,
        "fine_tuned": fine_tuned,
        # Tells another extractor's features from these, even at the same width.
        "profile": {
            "mean": sample.mean(axis=0, dtype=float).tolist(),
            "deviation": sample.std(axis=0, dtype=float).tolist(),
        },
    }


def with_test_figures(model: TrainedModel, test: Rows) -> TrainedModel:
    """The model with the figures of each variant on `test`, whose features are the source's."""
    classifier, result = model.classifier, model.result
    test = replace(test, features=next(iter(classifier.scorers.values())).features_of(test))
    heads = set(by_head({name: each.heads for name, each in classifier.scorers.items()}))
    calibrations = {
        name: Calibration(**variant["calibration"])
        for name, variant in result.variants.items()
        if heads.issuperset(variant["calibration"]["temperatures"])
    }
    outcomes = classifier.outcomes(test, calibrations | {"": classifier.calibration})
    figures = {name: asdict(measure(each, classifier.seen)) for name, each in outcomes.items()}
    own = outcomes[""]
    curve = None
    if figures[""]["ausuc"] is not None:
        whole = Curve.of(own, classifier.seen)
        points = np.linspace(0, len(whole.seen) - 1, CURVE_POINTS).astype(int)
        curve = {"unseen": whole.unseen[points].tolist(), "seen": whole.seen[points].tolist()}
    rows, hits = (
        np.bincount(own.labels, weights, len(result.classes))
        for weights in (None, own.predictions == own.labels)
    )
    result = replace(
        result,
        test=figures[""],
        variants={name: v | {"test": figures.get(name)} for name, v in result.variants.items()},
        curve=curve,
        classes=[
            entry | {"test_rows": int(count), "accuracy": float(hit / count) if count else None}
            for entry, count, hit in zip(result.classes, rows, hits, strict=True)
        ],
    )
    return replace(model, result=result, test_outcomes=own)
