"""Between a classifier's memory and the NumPy that reasons about it."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from gzsl_keras.adaptation.knowledge import Knowledge, Rules, unit
from gzsl_keras.adaptation.matching import matched
from gzsl_keras.classifier import Classifier
from gzsl_keras.data.rows import CHUNK_ROWS
from gzsl_keras.errors import InputError
from gzsl_keras.measures.calibration_search import best_offset
from gzsl_keras.measures.fold_scores import JoinedScores
from gzsl_keras.methods.parts.feature_space import WIDEST
from gzsl_keras.networks.memory import Correction, Memory
from gzsl_keras.serving.scoring import output_chunks
from gzsl_keras.storage.model_parts import ModelParts


def memory_of(classifier: Classifier) -> Memory:
    if classifier.memory is not None:
        return classifier.memory
    if classifier.width > WIDEST:
        raise InputError(f"a model of more than {WIDEST} features can learn nothing further")
    raise InputError(
        "the model is of format 1, which kept no class means to learn from: train it again"
    )


def recalled(classifier: Classifier) -> tuple[Knowledge, Rules]:
    memory = memory_of(classifier)
    rules = Rules(**memory.rules)
    return Knowledge(**memory.arrays()), replace(rules, odds=tuple(rules.odds))


def knowing(classifier: Classifier, knowledge: Knowledge) -> Classifier:
    """Its scores do not follow until it is `corrected`."""
    memory, rules = memory_of(classifier), recalled(classifier)[1]
    memory = Memory.of(memory.space, memory.describe, asdict(rules), vars(knowledge))
    return classifier.replaced(memory=memory, correction=None)


def embedded(classifier: Classifier, features: np.ndarray) -> np.ndarray:
    """Raw features [rows, width] in the memory's space."""
    classifier.check_features(features)
    space, starts = memory_of(classifier).space, range(0, len(features), CHUNK_ROWS)
    rows = np.concatenate([space(features[start : start + CHUNK_ROWS]) for start in starts])
    # A length that overflows leaves zeros or NaN.
    if not (sound := np.linalg.norm(rows, axis=1) > 0.5).all() and features[~sound].any():
        raise InputError("some features are too large to learn from")
    return rows


def centred_pool(classifier: Classifier, rows: np.ndarray, novelty: np.ndarray) -> np.ndarray:
    """Embedded `rows` as they are, or in a floating space centred on the more familiar half."""
    if not memory_of(classifier).rules["floating"]:
        return rows
    return unit(rows - rows[novelty <= np.median(novelty)].mean(axis=0))


def answered(model: ModelParts, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Probabilities [rows, classes], novelty [rows], and the mask of the rows of no class."""
    names = ("probabilities", "novelty", "none_of_these")
    chunks = [[each[name] for name in names] for each in output_chunks(model, features)]
    probabilities, novelty, strange = map(np.concatenate, zip(*chunks, strict=True))
    if not np.isfinite(novelty).all():
        raise InputError("some features are too large to learn from")
    return probabilities, novelty, strange


def rematched(classifier: Classifier, knowledge: Knowledge) -> Knowledge:
    """With its clusters shared out again, in the light of all that is known by now."""
    if not len(knowledge.cluster_rows):
        return knowledge
    scores = method_scores(classifier, knowledge.cluster_features)
    return matched(knowledge, recalled(classifier)[1], scores)


def method_scores(classifier: Classifier, features: np.ndarray) -> np.ndarray:
    """Log-probabilities [rows, classes] after the offset, but before any correction."""
    size = classifier.chunk_rows
    parts = [classifier.joined(features[at : at + size]) for at in range(0, len(features), size)]
    return np.concatenate(parts) - np.float32(classifier.calibration.offset) * classifier.seen


def corrected(classifier: Classifier, folds: Sequence[JoinedScores]) -> Classifier:
    """With the correction that its memory calls for. It has none while nothing has moved."""
    if classifier.memory is None:
        return classifier
    knowledge, rules = recalled(classifier)
    if not (knowledge.examples + knowledge.unlabelled_rows(rules)).any():
        return classifier.replaced(correction=None)
    # The memory's scores are balanced for H, and any other balance applies on top of them.
    calibration = classifier.calibration
    offset = best_offset(folds) if calibration.unseen_share and folds else calibration.offset
    return classifier.replaced(correction=Correction.of(knowledge.change(rules, offset), offset))
