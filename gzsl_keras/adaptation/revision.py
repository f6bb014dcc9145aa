"""What ends every update: a new balance, and the record of the change."""

from dataclasses import replace

import numpy as np

from gzsl_keras.adaptation.recall import corrected, recalled
from gzsl_keras.measures.calibration_search import balance, check_unseen_share
from gzsl_keras.measures.thresholds import check_coverage
from gzsl_keras.serving.evaluation import Model
from gzsl_keras.storage.result import WITH_OFFSET, WITHOUT_OFFSET, Variant, installed_versions


def rebalanced(
    model: Model, unseen_share: float | None = None, coverage: float | None = None
) -> Model:
    """The model with its offset chosen for a share of unseen-class traffic, or for H if None.

    Given only a `coverage`, it keeps its balance.
    """
    check_unseen_share(unseen_share)
    check_coverage(coverage)
    aims = []
    if coverage is not None:
        thresholds = replace(model.classifier.thresholds, coverage=coverage)
        model = replace(model, classifier=model.classifier.replaced(thresholds=thresholds))
        aims.append(f"a coverage of {coverage}")
        if unseen_share is None:
            return revised(model, f"recalibrated for {aims[0]}")
    aims.insert(0, "H" if unseen_share is None else f"an unseen share of {unseen_share}")
    return _balanced(model, f"recalibrated for {' and '.join(aims)}", unseen_share, offset=True)


def revised(model: Model, change: str) -> Model:
    """For a model whose classifier, folds and `result.classes` have just been changed."""
    kept = model.classifier.calibration
    return _balanced(model, change, kept.unseen_share if model.folds else None, bool(kept.offset))


def _balanced(model: Model, change: str, unseen_share: float | None, offset: bool) -> Model:
    """Test figures are dropped, since they were measured on another model."""
    classifier, all_seen = model.classifier, model.classifier.seen.all()
    calibration, validation = balance(
        model.folds, classifier.calibration, offset, unseen_share, all_seen
    )
    thresholds = classifier.thresholds.with_sets(model.folds, calibration, all_seen)
    classifier = classifier.replaced(calibration=calibration, thresholds=thresholds)
    classifier = corrected(classifier, model.folds)
    examples = unlabelled = np.zeros(len(classifier.seen))
    if classifier.memory is not None:
        knowledge, rules = recalled(classifier)
        examples = knowledge.examples
        unlabelled = knowledge.unlabelled_rows(rules).round()
    result = replace(
        model.result,
        classes=[
            replace(
                entry, test_rows=0, accuracy=None, examples=int(some), unlabelled_rows=int(rows)
            )
            for entry, some, rows in zip(model.result.classes, examples, unlabelled, strict=True)
        ],
        calibration=calibration,
        coverage=thresholds.coverage,
        validation=validation,
        test=None,
        curve=None,
        shots=None,
        variants={WITH_OFFSET if offset else WITHOUT_OFFSET: Variant(calibration, validation)},
        changes=[*model.result.changes, change],
        retired=[name for name in model.result.retired if name not in classifier.class_names],
        versions=installed_versions(),
    )
    return replace(model, classifier=classifier, result=result, test_outcomes=None)
