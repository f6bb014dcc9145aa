"""Rehearsing updates on the validation folds, whose stand-ins get examples and unlabelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

from gzsl_keras.adaptation.knowledge import Knowledge, Rules
from gzsl_keras.adaptation.matching import matched, signs
from gzsl_keras.adaptation.pool_division import divided, with_clusters
from gzsl_keras.measures.calibration import NumpyOps
from gzsl_keras.measures.calibration_search import best_offset
from gzsl_keras.measures.fold_scores import JoinedScores
from gzsl_keras.measures.metrics import class_weights, harmonic_mean

CHOICES = {
    "prior_rows": (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0),
    "half_rows": (1.0, 2.0, 4.0, 8.0, 16.0, 64.0),
    "replaced": (0.0, 0.5, 1.0),
}
# How many examples a stand-in gets, and the chance that it gets any.
DRAWS = ((1, 1.0), (1, 0.5), (4, 1.0))
STEPS = (0.0, 0.3, 1.0)
LEAST_GAIN = 0.03  # The share of the errors that unlabelled rows must mend to be worth the risk.
PENALTY = 0.1  # On the squared weights of the odds.


@dataclass(frozen=True, eq=False)
class Stage:
    """A fold in the memory's space.

    Attributes:
        knowledge: From its training rows.
        rows: [rows, units], held out.
        labels: [rows].
        scores: [rows, classes], the method's log-probabilities after its offset.
    """

    knowledge: Knowledge
    rows: np.ndarray
    labels: np.ndarray
    scores: np.ndarray

    def cosines(self) -> JoinedScores:
        return JoinedScores(self.rows @ self.knowledge.means.T, self.labels, self.knowledge.real)

    def accuracies(self, rules: Rules, sharpness: float | None = None) -> list[float]:
        """U and S. With `sharpness`, a near miss counts for something, which is less noisy."""
        scores = self.scores + self.knowledge.change(rules).added(self.rows, self.scores)
        hits = scores.argmax(axis=1) == self.labels
        if sharpness:
            own = scores[np.arange(len(scores)), self.labels]
            scores[np.arange(len(scores)), self.labels] = -np.inf
            hits = expit(sharpness * (own - scores.max(axis=1)))
        weights, of_seen = class_weights(self.labels), self.knowledge.real[self.labels]
        return [np.average(hits[side], weights=weights[side]) for side in (~of_seen, of_seen)]


def rehearse(stages: Sequence[Stage]) -> Rules:
    folds = [stage.cosines() for stage in stages]
    gap = best_offset(folds)
    own = [f.log_probabilities[np.arange(len(f.labels)), f.labels][f.seen[f.labels]] for f in folds]
    closeness = max(float(np.concatenate(own).mean()), 0.01)
    rules = _for_examples(stages, Rules(_sharpness(folds, gap), gap, closeness))
    return _for_unlabelled(stages, replace(rules, odds=_odds(stages, rules)))


def _sharpness(folds: Sequence[JoinedScores], gap: float) -> float:
    def loss(exponent: float) -> float:
        total = 0.0
        for fold in folds:
            shifted = fold.log_probabilities - np.float32(gap) * fold.seen
            logs = NumpyOps.log_softmax(shifted * np.float32(np.exp(exponent)))
            total -= class_weights(fold.labels) @ logs[np.arange(len(logs)), fold.labels]
        return total

    return float(np.exp(minimize_scalar(loss, bounds=(0, 4.5), options={"xatol": 0.05}).x))


def _harmonic(stages: Sequence[Stage], rules: Rules, sharpness: float | None = None) -> float:
    return float(harmonic_mean(*np.mean([s.accuracies(rules, sharpness) for s in stages], axis=0)))


def _for_examples(stages: Sequence[Stage], rules: Rules) -> Rules:
    """Chooses one rule at a time, twice over."""
    random = np.random.default_rng(0)
    taught = [_taught(stage, *draw, random) for stage in stages for draw in DRAWS]
    tried: dict[Rules, float] = {}
    for name in [*CHOICES] * 2:
        options = [replace(rules, **{name: value}) for value in CHOICES[name]]  # type: ignore[arg-type]
        tried |= {each: _harmonic(taught, each, 4.0) for each in options if each not in tried}
        rules = max(options, key=tried.__getitem__)
    return rules


def _taught(stage: Stage, count: int, chance: float, random: np.random.Generator) -> Stage:
    given = np.zeros(len(stage.labels), bool)
    for label in np.unique(stage.labels[~stage.knowledge.real[stage.labels]]):
        if random.random() < chance:
            own = random.permutation(np.flatnonzero(stage.labels == label))
            given[own[: min(count, len(own) // 2)]] = True
    knowledge = stage.knowledge.with_examples(stage.rows[given], stage.labels[given])
    return Stage(knowledge, stage.rows[~given], stage.labels[~given], stage.scores[~given])


def _odds(stages: Sequence[Stage], rules: Rules) -> tuple[float, ...]:
    """A logistic regression that tells a stand-in's true cluster from the other classes'."""
    pairs, truths = [], []
    for stage in stages:
        free = np.flatnonzero(~stage.knowledge.real)
        shown = np.intersect1d(stage.labels, free)
        members = (stage.labels[:, None] == shown).astype(np.float32)
        knowledge, scores = with_clusters(stage.knowledge, members, stage.rows, stage.scores)
        # A lone stand-in has only the seen classes to be told from.
        rivals = free if len(free) > 1 else np.arange(scores.shape[1])
        pairs.append(signs(knowledge, rules, scores)[:, rivals].reshape(-1, 3))
        truths.append((shown[:, None] == rivals).ravel())
    values, truth = np.concatenate(pairs), np.concatenate(truths)
    spread = np.append(values.std(axis=0) + 1e-9, 1)
    signed = np.c_[values, np.ones(len(values))] / spread * (2 * truth - 1)[:, None]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        margins, penalised = signed @ point, np.append(point[:-1], 0)
        total = np.logaddexp(0, -margins).sum() + PENALTY * penalised @ penalised
        return total, 2 * PENALTY * penalised - expit(-margins) @ signed

    weights = minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x / spread
    weights[-1] -= np.log(truth.sum() / (~truth).sum())  # What is left is a likelihood ratio.
    return tuple(weights.tolist())


def _for_unlabelled(stages: Sequence[Stage], rules: Rules) -> Rules:
    """The step that gains most on a full pool, less what it loses on one of seen classes alone."""
    full = [_adapted(stage, stage.labels >= 0, rules) for stage in stages]
    barren = [_adapted(stage, stage.knowledge.real[stage.labels], rules) for stage in stages]
    before = _harmonic(stages, rules)

    def gain(step: float) -> float:
        gained, lost = (_harmonic(each, replace(rules, step=step)) for each in (full, barren))
        return gained - before + min(0, lost - before) if step else LEAST_GAIN * (1 - before)

    # Where no row was wrong to begin with, the full step is no worse.
    return replace(rules, step=max(reversed(STEPS), key=gain))


def _adapted(stage: Stage, pool: np.ndarray, rules: Rules) -> Stage:
    rows, scores = stage.rows[pool], stage.scores[pool]
    members = divided(rows, scores, stage.knowledge, rules)
    knowledge, scores = with_clusters(stage.knowledge, members, rows, scores)
    return replace(stage, knowledge=matched(knowledge, rules, scores))
