"""Dividing a pool into clusters: freely, or one for each unseen class where the pool is tidy."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from gzsl_keras.adaptation.clusters import (
    FEWEST_ROWS,
    class_clusters,
    cosines_to,
    drifted,
    find_clusters,
)
from gzsl_keras.adaptation.knowledge import Knowledge, Rules, unit
from gzsl_keras.adaptation.matching import matched

# A pool is tidy if it shows this share of the unseen classes, and a cluster for each fits the free
# clusters' rows nearly as well. Strangers would need their own.
TIDY_PRESENCE, TIDY_FIT = 0.7, 0.92
STRANGE_FIT = 0.7  # A free cluster that fits so much worse stays, even in a tidy pool.


def divided(rows: np.ndarray, scores: np.ndarray, knowledge: Knowledge, rules: Rules) -> np.ndarray:
    """Each row's share in each cluster [rows, clusters].

    Free clusters often split a class, and a part may then pass for a look-alike. So they stand
    only where the pool is not tidy.

    Args:
        rows: [rows, units], centred and of unit length.
        scores: [rows, classes], the method's log-probabilities after its offset.
        knowledge: So far.
        rules: The memory's.
    """
    real = knowledge.real

    def beliefs(known: Knowledge, rules: Rules) -> np.ndarray:
        return softmax(scores + known.change(rules).added(rows, scores), axis=1)[:, ~real]

    start = beliefs(knowledge, rules)
    free = find_clusters(rows, start, knowledge.means[real], rules)
    own, rules = knowledge.centred(rules), replace(rules, floating=False, step=1.0)
    trial, cluster_scores = with_clusters(own, free, rows, scores)
    trial = matched(trial, rules, cluster_scores)
    if trial.shares.sum() <= TIDY_PRESENCE * (~real).sum():
        return free
    means = unit(own.labelled_sums(rules))[~real], own.means[real]
    seen_fit = (rows @ own.means[real].T).max(axis=1, initial=-1)

    def fits(shares: np.ndarray) -> np.ndarray:
        """[free clusters]: the sum of their rows' cosines to the nearest of these clusters."""
        return np.maximum(cosines_to(rows, shares).max(axis=1), seen_fit) @ free

    # EM ends in the optimum nearest to its start, so it gets several.
    starts = (start, beliefs(trial, rules), drifted(rows, start, *means, rules))
    found = (class_clusters(rows, each, *means, rules) for each in starts)
    tidy = max(found, key=lambda shares: fits(shares).sum())
    reached, possible = fits(tidy), fits(free)
    if reached.sum() < TIDY_FIT * possible.sum():
        return free
    strangers = free[:, reached < STRANGE_FIT * possible]
    tidy = np.hstack([tidy * (1 - strangers.sum(axis=1, keepdims=True)), strangers])
    return tidy[:, tidy.sum(axis=0) > FEWEST_ROWS]


def with_clusters(
    knowledge: Knowledge, members: np.ndarray, rows: np.ndarray, scores: np.ndarray
) -> tuple[Knowledge, np.ndarray]:
    """With just the clusters `members` [rows, clusters], unmatched, and each one's mean scores."""
    sizes = members.sum(axis=0)
    shares = np.zeros((len(sizes), scores.shape[1]), np.float32)
    knowledge = replace(knowledge, cluster_sums=members.T @ rows, cluster_rows=sizes, shares=shares)
    return knowledge, members.T @ scores / sizes[:, None]
