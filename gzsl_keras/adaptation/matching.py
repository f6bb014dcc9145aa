"""Which cluster of unlabelled rows is which unseen class, if any."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from gzsl_keras.adaptation.knowledge import BROAD, Knowledge, Rules, unit

# Between these shares of the unseen classes in a pool, the classes go from staying to moving. A
# cluster is told from its look-alikes mainly because those have clusters of their own.
NARROW, WIDE = 0.1, 0.4
LEAST_CHANCE = 0.01  # Even less would let a class accept a cluster of strangers as familiar.


def matched(knowledge: Knowledge, rules: Rules, scores: np.ndarray) -> Knowledge:
    """With the clusters' shares decided anew, given the method's `scores` [clusters, classes]."""
    if rules.floating:  # Its centre is that of the claimed clusters, so a first guess is needed.
        guess = replace(knowledge, shares=softmax(scores, axis=1) ** 2)
        knowledge = _matched(guess, rules, scores)
    return _matched(knowledge, rules, scores)


def _matched(knowledge: Knowledge, rules: Rules, scores: np.ndarray) -> Knowledge:
    shares, free = np.zeros_like(knowledge.shares), ~knowledge.real
    if len(shares) and free.any():
        *weights, bias = rules.odds
        odds = np.exp(np.clip(signs(knowledge, rules, scores)[:, free] @ weights + bias, -30, 15))
        chances = _marginals(odds)
        breadth = np.interp(chances.sum() / min(free.sum(), BROAD), (NARROW, WIDE), (0, 1))
        shares[:, free] = np.where(chances < LEAST_CHANCE, 0, chances * breadth)
    return replace(knowledge, shares=shares)


def signs(knowledge: Knowledge, rules: Rules, scores: np.ndarray) -> np.ndarray:
    """[clusters, classes, 3]: a cosine, how far it stands out, and how far the `scores` do."""
    own = knowledge.centred(rules)
    clusters, classes = unit(own.cluster_sums), unit(own.labelled_sums(rules))
    if own.real.sum() > 1:
        # Directions that whole families of classes share say little about which member this is.
        _, values, axes = np.linalg.svd(own.means[own.real], full_matrices=False)
        cut = 1 - 1 / np.sqrt(1 + values**2 / np.mean(values**2))
        clusters, classes = (unit(x - (x @ axes.T * cut) @ axes) for x in (clusters, classes))
    cosines = clusters @ classes.T
    standing = _standing(cosines)
    # The method has not met the examples, which soon say more than a description.
    unaided = own.described * rules.prior_rows / (rules.prior_rows + own.examples)
    by_method = unaided * _standing(scores) + (1 - unaided) * standing
    return np.stack([cosines, standing, by_method], axis=-1)


def _standing(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean(1, keepdims=True)) / (scores.std(1, keepdims=True) + 1e-9)


def _marginals(odds: np.ndarray) -> np.ndarray:
    """Each pair's probability in a partial matching, from likelihood ratios [clusters, classes].

    It is found by belief propagation (Williams and Lau 2014). The number of pairs is estimated
    along with it, so a pool with many strangers makes every match less likely.
    """
    clusters, classes = odds.shape
    pairs = min(clusters, classes) / 2
    for _ in range(10):
        weights = odds * (pairs + 0.5) / ((classes - pairs + 0.5) * (clusters - pairs + 0.5))
        claims = weights
        for _ in range(20):
            bids = weights / (1 + claims.sum(axis=1, keepdims=True) - claims)
            claims = weights / (1 + bids.sum(axis=0) - bids)
        chances = claims / (1 + claims.sum(axis=1, keepdims=True))
        pairs = min(chances.sum(), clusters, classes)
    return chances
