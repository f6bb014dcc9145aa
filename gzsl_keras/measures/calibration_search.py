"""Choosing temperatures, dropout passes and the offset from validation scores."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize_scalar

from gzsl_keras.errors import InputError
from gzsl_keras.measures.calibration import Calibration
from gzsl_keras.measures.fold_scores import (
    FoldScores,
    JoinedScores,
    mean_ausuc,
    mean_metrics,
    spread,
)
from gzsl_keras.measures.metrics import Curve, Metrics, class_weights, harmonic_mean

# Multiples of the temperature that minimises a head's own loss. None is below 1: a saturated head
# gives every row the same confidence, which no final temperature can make honest.
TEMPERATURE_FACTORS = (1.0, 2.0, 4.0)
BLEND_VOTES = 8
# In a fold. A head may rank so few well by luck, so its gain must exceed its standard error.
FEW_STAND_INS = 4
# Per seen class: a few that happen to be easy do not show that a model is always right.
TEMPERATURE_PENALTY = 0.03
# Every seen class keeps this much of the squared share of rows that seen classes usually keep. The
# square asks less on weak features, where sparing a class costs an unseen one many rows.
KEPT_OF_USUAL = 0.95
FEW_SEEN_CLASSES, GIVEN_UP, NEARLY_ALL = 6, 1 / 3, 0.9
# A costlier model must gain this much AUSUC: less is within the noise of validation.
WORTHWHILE_GAIN = 0.002
# Candidate offsets, on a scale from the margins' 5th percentile (0) to their 95th (1), which stray
# rows do not move. They are evenly spaced, so that some fall in a gap between seen and unseen rows.
OFFSET_GRID = np.linspace(-2, 3, 5001)
OFFSET_SMOOTHING = 30  # In steps of the grid.


def weigh_heads(folds: Sequence[FoldScores], own: dict[str, float], search: str) -> Calibration:
    """Chooses the heads' temperatures, and how many dropout passes to keep.

    Args:
        folds: Validation scores.
        own: Their `own_temperatures`.
        search: "loss" minimises each head's cross-entropy and keeps every pass, as AN-GZSL does.
            "ausuc" searches the temperatures together, and keeps only the passes that pay.
            "blend" multiplies the heads that help, and drops the others.
    """
    if search == "loss":
        return Calibration(own, passes=folds[0].passes)
    if search == "blend":
        return _blend(folds, own)
    grid = itertools.product(TEMPERATURE_FACTORS if len(own) > 1 else (1.0,), repeat=len(own))
    candidates = (
        Calibration({head: own[head] * factor for head, factor in zip(own, factors, strict=True)})
        for factors in grid
    )
    best = max(candidates, key=lambda candidate: _ausuc(folds, candidate))
    most = folds[0].passes
    counts = sorted({0, most // 4, most // 2, most})
    gains = [_ausuc(folds, replace(best, passes=count)) for count in counts]
    enough = np.array(gains) >= max(gains) - WORTHWHILE_GAIN
    return replace(best, passes=counts[enough.argmax()])


def own_temperatures(folds: Sequence[FoldScores]) -> dict[str, float]:
    """For each head, the temperature that minimises its cross-entropy."""
    return {head: _loss_temperature(folds, head) for head in folds[0].heads}


def balance(
    folds: Sequence[JoinedScores],
    calibration: Calibration,
    use_offset: bool = True,
    unseen_share: float | None = None,
    all_seen: bool | np.bool = False,
) -> tuple[Calibration, Metrics | None]:
    """Chooses the offset, and then the final temperature. Returns the folds' figures too.

    Where the model's classes are `all_seen`, the offset waits for classes to be added, and the
    temperature and the figures are those of an ordinary classifier. With no folds, nothing is
    chosen and there are no figures.
    """
    if not folds:
        if unseen_share is not None:
            raise InputError("the model has no validation scores to choose a balance from")
        return calibration, None
    offset = best_offset(folds, unseen_share) if use_offset else 0.0
    kept = KEPT_OF_USUAL * seen_retention(folds, offset) ** 2 if use_offset else 0.0
    calibration = replace(calibration, offset=offset, unseen_share=unseen_share, kept_share=kept)
    if all_seen:
        folds, unseen_share = [fold.among_seen() for fold in folds], None

    classes = len(np.unique(folds[0].labels))

    # A temperature changes no prediction, so each try needs only the top class's probability.
    below_top, hits = [], []
    for fold in folds:
        logits = replace(calibration, final_temperature=1).final_logits(
            fold.log_probabilities, fold.seen, 0.0
        )
        below_top.append(logits - logits.max(axis=1, keepdims=True))
        hits.append(logits.argmax(axis=1) == fold.labels)

    def confidence_loss(temperature: float) -> float:
        # The Brier score of the top class's probability, which is what ECE judges.
        loss = TEMPERATURE_PENALTY * len(folds) / classes * np.log(temperature) ** 2
        for fold, gaps, right in zip(folds, below_top, hits, strict=True):
            confidence = 1 / np.exp(gaps / np.float32(temperature)).sum(axis=1)
            loss += _traffic_weights(fold, unseen_share) @ (confidence - right) ** 2
        return loss

    final = _minimise(confidence_loss, around=1.0, span=3)
    calibration = replace(calibration, final_temperature=final)
    return calibration, mean_metrics(folds, calibration)


def seen_retention(folds: Sequence[JoinedScores], offset: float) -> float:
    """The share of what S would be without unseen classes that is left at `offset`."""
    left, whole = np.mean([fold.curve().at(np.array([offset, -np.inf]))[1] for fold in folds], 0)
    return float(left / whole) if whole else 0.0


def anchored(
    folds: Sequence[JoinedScores], seen_classes: int, margins: np.ndarray
) -> list[JoinedScores]:
    """The folds, shifted to the scale of a refit that has very few seen classes.

    One class less then changes the scores too much for the folds' offset to carry over. So where
    seen rows must be given up at all, their best offset is made the one that costs the refit a set
    share of the `margins` of its training rows.
    """
    offset = best_offset(folds)
    if seen_classes > FEW_SEEN_CLASSES or seen_retention(folds, offset) > NEARLY_ALL:
        return list(folds)
    shift = np.float32(np.quantile(margins, GIVEN_UP) - offset)
    return [replace(f, log_probabilities=f.log_probabilities + shift * f.seen) for f in folds]


def check_unseen_share(share: float | None) -> None:
    if share is not None and not 0 < share < 1:
        raise InputError(f"--unseen-share must lie strictly between 0 and 1, not {share}")


def best_offset(folds: Sequence[JoinedScores], unseen_share: float | None = None) -> float:
    """The offset with the highest H, or the highest accuracy at `unseen_share`."""
    return peak_offset([fold.curve() for fold in folds], unseen_share)


def peak_offset(curves: Sequence[Curve], unseen_share: float | None = None) -> float:
    """U and S are averaged over curves. The objective is smoothed, as its raw peak is noise."""
    low, high = np.percentile(np.concatenate([curve.offsets for curve in curves]), [5, 95])
    offsets = low + (high - low) * OFFSET_GRID
    unseen, seen = np.stack([curve.at(offsets) for curve in curves]).mean(axis=0)
    if unseen_share is None:
        objective = harmonic_mean(unseen, seen)
    else:
        objective = unseen_share * unseen + (1 - unseen_share) * seen
    smooth = gaussian_filter1d(objective, OFFSET_SMOOTHING, mode="nearest")
    # Where the classes separate fully the peak is a plateau, whose middle is the safest.
    peak = np.flatnonzero(smooth >= smooth.max() - 1e-9)
    return float(offsets[peak[len(peak) // 2]])


def _blend(folds: Sequence[FoldScores], own: dict[str, float]) -> Calibration:
    """Greedy selection with replacement (Caruana et al. 2004), starting from the best head."""

    def weighted(votes: Counter[str]) -> Calibration:
        weights = {head: count / votes.total() for head, count in votes.items()}
        return Calibration({head: own[head] for head in weights}, "product", weights)

    def areas(votes: Counter[str]) -> np.ndarray:
        return np.array([fold.joined(weighted(votes)).curve().area for fold in folds])

    stand_ins = (~folds[0].seen[np.unique(folds[0].labels)]).sum()
    votes = max((Counter([head]) for head in own), key=lambda votes: areas(votes).mean())
    for _ in range(BLEND_VOTES - 1):
        trials = [votes + Counter([head]) for head in own]
        by_fold = np.array(list(map(areas, trials))) - areas(votes)
        gains = by_fold.mean(axis=1)
        if stand_ins <= FEW_STAND_INS and len(folds) > 1:
            gains -= by_fold.std(axis=1, ddof=1) / np.sqrt(len(folds))
        if gains.max() < WORTHWHILE_GAIN / 4:
            break
        votes = trials[gains.argmax()]
    return weighted(votes)


def _ausuc(folds: Sequence[FoldScores], calibration: Calibration) -> float:
    return mean_ausuc([fold.joined(calibration) for fold in folds])


def _loss_temperature(folds: Sequence[FoldScores], head: str) -> float:
    def cross_entropy(temperature: float) -> float:
        loss = 0.0
        for fold in folds:
            joined = fold.joined(Calibration({head: temperature})).log_probabilities
            loss -= class_weights(fold.labels) @ joined[np.arange(len(joined)), fold.labels]
        return loss

    return _minimise(cross_entropy, around=spread(folds[0].heads[head]), span=4)


def _traffic_weights(fold: JoinedScores, unseen_share: float | None) -> np.ndarray:
    weights = class_weights(fold.labels)
    if unseen_share is None:
        return weights
    of_seen = fold.seen[fold.labels]
    seen_total = weights[of_seen].sum()
    shares = np.where(of_seen, (1 - unseen_share) / seen_total, unseen_share / (1 - seen_total))
    return weights * shares


def _minimise(loss: Callable[[float], float], around: float, span: float) -> float:
    """The temperature with the least loss, within a factor of exp(span) of `around`."""
    found = minimize_scalar(
        lambda exponent: loss(around * float(np.exp(exponent))),
        bounds=(-span, span),
        method="bounded",
        options={"xatol": 0.02},
    )
    return around * float(np.exp(found.x))
