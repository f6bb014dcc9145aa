"""Changing a trained model without training it again: new classes, or a new balance."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gzsl_keras.classifier import Classifier
from gzsl_keras.data.names import name_key
from gzsl_keras.data.task import check_classes
from gzsl_keras.errors import InputError
from gzsl_keras.protocol import check_unseen_share
from gzsl_keras.result import WITH_OFFSET, WITHOUT_OFFSET, installed_versions
from gzsl_keras.trained_model import TrainedModel
from gzsl_keras.training.calibration_search import balance
from gzsl_keras.training.fold_scores import mean_metrics
from gzsl_keras.training.run import Run


def add_classes(model: TrainedModel, names: Sequence[str], semantics: ArrayLike) -> TrainedModel:
    """The model with further unseen classes after its own. The calibration stays as it is.

    Args:
        model: Trained by a method whose scorers can gain classes.
        names: Of the new classes.
        semantics: [new classes, semantic width], made as the model's own were.
    """
    old = model.classifier
    names = [str(name) for name in names]
    semantics = np.asarray(semantics, np.float32)
    if not len(names) or semantics.shape != (len(names), old.semantics.shape[1]):
        raise InputError(
            f"the model needs {old.semantics.shape[1]} semantic values for each new class, "
            f"but got shape {semantics.shape} for {len(names)} names"
        )
    taken = {name_key(name): name for name in old.class_names}
    for name in names:
        if name_key(name) in taken:
            raise InputError(f"the model already has the class {taken[name_key(name)]!r}")
        taken[name_key(name)] = name
    all_names = (*old.class_names, *names)
    all_semantics = np.concatenate([old.semantics.numpy(), semantics])
    check_classes(all_names, all_semantics)
    scorers = {
        name: scorer.with_classes(all_semantics, len(names), Run(model.result.seed))
        for name, scorer in old.scorers.items()
    }
    seen = np.pad(old.seen, (0, len(names)))
    classifier = Classifier.of(
        scorers, old.calibration, all_names, seen, all_semantics, old.source_encoder
    )
    added = [{"name": name, "seen": False, "training_rows": 0} for name in names]
    change = "added 1 class" if len(names) == 1 else f"added {len(names)} classes"
    return _changed(model, classifier, change, added)


def recalibrate(model: TrainedModel, unseen_share: float | None) -> TrainedModel:
    """The model with its offset chosen for a share of unseen-class traffic, or for H if None."""
    check_unseen_share(unseen_share)
    old = model.classifier
    calibration = balance(model.folds, old.calibration, unseen_share=unseen_share)
    classifier = Classifier.of(
        dict(old.scorers),
        calibration,
        old.class_names,
        old.seen,
        old.semantics.numpy(),
        old.source_encoder,
    )
    aim = "H" if unseen_share is None else f"an unseen share of {unseen_share}"
    return _changed(model, classifier, f"recalibrated for {aim}", [])


def _changed(
    model: TrainedModel, classifier: Classifier, change: str, added: list[dict[str, Any]]
) -> TrainedModel:
    """Test figures are dropped, since they were measured on another model."""
    calibration = asdict(classifier.calibration)
    validation = asdict(mean_metrics(model.folds, classifier.calibration))
    own = WITH_OFFSET if classifier.calibration.offset else WITHOUT_OFFSET
    untested = ("name", "seen", "training_rows")
    result = replace(
        model.result,
        classes=[{key: entry[key] for key in untested} for entry in model.result.classes] + added,
        calibration=calibration,
        validation=validation,
        test=None,
        curve=None,
        variants={own: {"calibration": calibration, "validation": validation, "test": None}},
        changes=[*model.result.changes, change],
        versions=installed_versions(),
    )
    return TrainedModel(classifier, result, model.folds)
