"""Learning from rows without labels."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from gzsl_keras.adaptation.clusters import usual_closeness
from gzsl_keras.adaptation.knowledge import Knowledge, Rules, unit
from gzsl_keras.adaptation.pool import Pool, sampled
from gzsl_keras.adaptation.pool_division import divided
from gzsl_keras.adaptation.recall import (
    answered,
    centred_pool,
    embedded,
    knowing,
    method_scores,
    recalled,
    rematched,
)
from gzsl_keras.adaptation.revision import revised
from gzsl_keras.measures.thresholds import FLAGGED_SHARE
from gzsl_keras.serving.evaluation import Model
from gzsl_keras.storage.result import UNLABELLED
from gzsl_keras.storage.result_text import counted

logger = logging.getLogger(__name__)

MOST_ROWS = 20_000
STRANGERS = 200  # So many clusters of no class are kept, for classes that may be added.
FEWEST_FOR_NOVELTY = 100


def adapted(model: Model, inputs: Any, aid: str = UNLABELLED) -> Model:
    """The model with its unseen classes moved to the clusters that they have among `inputs`."""
    classifier, (knowledge, rules) = model.classifier, recalled(model.classifier)
    pool = sampled(model, inputs, MOST_ROWS)
    before = knowledge.unlabelled_rows(rules)
    probabilities, novelty, strange = answered(model, pool.features)
    if rules.step and not strange.all():
        features = pool.features[~strange]
        rows = embedded(classifier, features)
        centred = centred_pool(classifier, rows, novelty[~strange])
        if rules.floating:
            rules = replace(rules, closeness=usual_closeness(centred, probabilities[~strange]))
        members = divided(centred, method_scores(classifier, features), knowledge, rules)
        members = members * np.float32(pool.total / len(strange))
        knowledge = rematched(classifier, _with_clusters(knowledge, rules, members, rows, features))
        knowledge = _without_smallest_strangers(knowledge)
    moved = int((np.abs(knowledge.unlabelled_rows(rules) - before) > 0.5).sum())
    if not moved:
        logger.warning("No class moved: %s.", _why_not(knowledge, rules, strange))
    model = replace(
        model, classifier=knowing(classifier, knowledge), result=model.result.aided_by(aid)
    )
    what = f"{counted(pool.total, 'unlabelled row')}, which moved {counted(moved, 'class')}"
    model = revised(model, f"adapted to {what}")
    # Only a pool that shows most classes says what is usual.
    if len(pool.features) >= FEWEST_FOR_NOVELTY and 2 * moved > len(classifier.seen):
        model = _with_novelty_bars(model, pool)
    return model


def _with_clusters(
    knowledge: Knowledge, rules: Rules, members: np.ndarray, rows: np.ndarray, features: np.ndarray
) -> Knowledge:
    """A new cluster joins an earlier pool's, where they are one. `members` is [rows, clusters]."""
    earlier = len(knowledge.cluster_rows)
    sizes = np.append(knowledge.cluster_rows, members.sum(axis=0))
    sums = np.vstack([knowledge.cluster_sums, members.T @ rows])
    totals = knowledge.cluster_features * knowledge.cluster_rows[:, None]
    totals = np.vstack([totals, members.T @ features])
    homes = np.arange(len(sizes))
    if earlier:
        means = unit(sums / sizes[:, None] - knowledge.centre(rules))
        alike = means[earlier:] @ means[:earlier].T
        homes[earlier:] = np.where(
            alike.max(1) > rules.same_class, alike.argmax(1), homes[earlier:]
        )
    joins = (np.unique(homes)[:, None] == homes).astype(np.float32)
    return replace(
        knowledge,
        cluster_sums=joins @ sums,
        cluster_rows=joins @ sizes,
        cluster_features=joins @ totals / (joins @ sizes)[:, None],
        shares=np.zeros((len(joins), len(knowledge.means)), np.float32),
    )


def _without_smallest_strangers(knowledge: Knowledge) -> Knowledge:
    claimed = knowledge.shares.sum(axis=1) > 0.01
    order = np.lexsort((-knowledge.cluster_rows, ~claimed))
    kept = np.sort(order[: claimed.sum() + STRANGERS])
    names = ("cluster_sums", "cluster_rows", "cluster_features", "shares")
    return replace(knowledge, **{name: vars(knowledge)[name][kept] for name in names})


def _why_not(knowledge: Knowledge, rules: Rules, strange: np.ndarray) -> str:
    if knowledge.real.all():
        return "every class has training rows, and only unseen classes move"
    if not rules.step:
        return "on this model's validation folds, unlabelled rows did not help"
    if strange.mean() > 0.9:
        return 'nearly all of the rows are "none of these"'
    return "the rows hold clear groups of too few unseen classes to tell which is which"


def _with_novelty_bars(model: Model, pool: Pool) -> Model:
    """For a model that had no validation rows to set them by."""
    thresholds = model.classifier.thresholds
    if thresholds.score_bars is not None:
        return model
    uncorrected = replace(model, classifier=model.classifier.replaced(correction=None))
    scores = -answered(uncorrected, pool.features)[1]
    bar, spread = float(np.quantile(scores, FLAGGED_SHARE)), float(scores.std()) or 1.0
    thresholds = replace(thresholds, score_bars=[bar, bar], lone_bar=bar, score_spread=spread)
    return replace(model, classifier=model.classifier.replaced(thresholds=thresholds))
