"""A closed form for classes that differ in how their signals vary, more than in their means."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from gzsl_keras import networks, training
from gzsl_keras.data.problem import Problem
from gzsl_keras.frameworks import keras
from gzsl_keras.methods.method import PreprocessedMethod, SearchSpace
from gzsl_keras.methods.parts.resemblance import fit_resemblance
from gzsl_keras.methods.semantic_space import fit_semantic_map
from gzsl_keras.methods.settings import LogRange, setting

MOST_ROWS = 100_000
BLOCKS = 4
MOST_ATTRIBUTES = 128  # Each costs two Gaussians.
ATTRIBUTE_SHARPNESS = 10.0
# Of the features' mean variance. It is small, since a broken tie between signals is a sure sign.
RIDGE = 1e-5
NOISE_SHARE = 0.3  # Of the spread that all classes have at least, which is added to each.


def class_gaussians(classes: list[np.ndarray], pooled_rows: float) -> tuple[np.ndarray, np.ndarray]:
    """Means [classes, width] and covariances [classes, width, width], of each class's rows.

    Each covariance counts the pooled one as `pooled_rows` further rows.
    """
    counts = np.array([len(rows) for rows in classes])[:, None, None]
    means = np.stack([rows.mean(axis=0) for rows in classes])
    gaps = [rows - mean for rows, mean in zip(classes, means, strict=True)]
    scatters = np.stack([each.T @ each for each in gaps])
    pooled = scatters.sum(axis=0) / counts.sum()
    covariances = (scatters + pooled_rows * pooled) / (counts + pooled_rows)
    covariances += RIDGE * np.eye(len(pooled))
    least = np.linalg.inv(np.linalg.inv(covariances).mean(axis=0))
    return means, covariances + NOISE_SHARE * least


def usual_distances(classes: list[np.ndarray], pooled_rows: float) -> np.ndarray:
    """[classes], the mean log(1 + squared Mahalanobis distance) of rows that were not fitted.

    Rows are held out in contiguous blocks, since neighbours in a time series are near copies.
    A class of one row gets the mean of the others.
    """
    totals, counts = np.zeros(len(classes)), np.zeros(len(classes))
    for block in range(BLOCKS):
        held = [
            (np.arange(len(rows)) * BLOCKS // len(rows) == block) & (len(rows) > 1)
            for rows in classes
        ]
        kept = [rows[~out] for rows, out in zip(classes, held, strict=True)]
        means, covariances = class_gaussians(kept, pooled_rows)
        for index, precision in enumerate(np.linalg.inv(covariances)):
            gaps = classes[index][held[index]] - means[index]
            totals[index] += np.log1p((gaps @ precision * gaps).sum(axis=1)).sum()
            counts[index] += len(gaps)
    return (totals + totals.sum() / max(counts.sum(), 1)) / (counts + 1)


def attribute_head(
    means: np.ndarray, covariances: np.ndarray, semantics: np.ndarray, seen: np.ndarray
) -> networks.Head:
    """Scores how far a row's attributes depart from the usual ones in each class's direction."""
    low, extent = semantics[seen].min(axis=0), np.ptp(semantics[seen], axis=0)
    kernel = np.eye(len(low))[:, extent > 0] / extent[extent > 0]
    degrees = ((semantics[seen] - low) @ kernel).clip(0, 1)
    describe = networks.chain(
        len(low),
        networks.fixed_dense(kernel, -low @ kernel - degrees.mean(axis=0)),
        keras.layers.UnitNormalization(),
        keras.layers.Rescaling(ATTRIBUTE_SHARPNESS),
    )
    reader = networks.AttributeReader.of(means, covariances, degrees)
    return networks.Head.described(reader, describe, semantics)


@dataclass(frozen=True)
class Spread(PreprocessedMethod):
    """A full covariance for each class, and a gate between seen and unseen: for sensor data.

    Unseen classes are ranked by the attributes that a row shows, which may be binary or
    continuous. With wider semantics, such as text's, each is a mixture of the seen classes that it
    resembles. See `networks.SpreadHead` for the gate. Validation chooses what is unset.

    It is worth weighing in a blend where `suits` says so: there all features are kept, and each
    class has the rows for a covariance. On wide features it sees only the leading components,
    which is cheap, but far behind `gaussian`.
    """

    components: int = setting(64, "principal components to keep", least=1, below=513)
    pooled_rows: float | None = setting(
        None, "each class's covariance counts the pooled one as this many rows", above=0
    )
    gamma: float | None = setting(
        None, "for wide semantics, how sharply a class favours the seen ones like it", above=0
    )
    lead_weight: float = setting(
        0.25, "in the gate, of the best seen class's lead over the next", least=0
    )

    def suits(self, problem: Problem) -> bool:
        """Whether no feature is lost, and the median seen class has more rows than features."""
        width = problem.train.width
        return width <= self.components and bool(np.median(problem.counts[problem.seen]) > width)

    def search_space(self) -> SearchSpace:
        return {
            "pooled_rows": LogRange(0.1, 1000),
            "gamma": LogRange(1, 30),
            "lead_weight": (0.0, 0.1, 0.25, 0.5),
        }

    def fit(self, problem: Problem, fitting: training.Fitting) -> networks.Scorer:
        preprocessing, rows = self.prepare(problem, fitting)
        rows = rows.thinned(MOST_ROWS)
        features, seen = rows.features[:].astype(float), problem.seen
        classes = [features[rows.labels == label] for label in np.flatnonzero(seen)]
        semantics = problem.semantics

        @functools.cache
        def fitted(pooled_rows: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            return *class_gaussians(classes, pooled_rows), usual_distances(classes, pooled_rows)

        def build(pooled_rows: float, gamma: float | None = None) -> networks.Scorer:
            means, covariances, usual = fitted(pooled_rows)
            if gamma is None:
                guess = attribute_head(means, covariances, semantics, seen)
            else:
                guess = fit_resemblance(fit_semantic_map(semantics[seen]), semantics[seen], gamma)
            head = networks.SpreadHead.of(
                means, covariances, usual, semantics, seen, guess, self.lead_weight
            )
            return networks.Scorer(preprocessing, {"density": head})

        poolings = [self.pooled_rows] if self.pooled_rows else [1.0, 100.0]
        candidates = [{"pooled_rows": count} for count in poolings]
        if semantics.shape[1] > MOST_ATTRIBUTES:
            gammas = [self.gamma] if self.gamma else [4.0, 10.0]
            candidates = [each | {"gamma": gamma} for each in candidates for gamma in gammas]
        return fitting.choose(candidates, build)
