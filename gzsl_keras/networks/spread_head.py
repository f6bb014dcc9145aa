"""A head for classes that each have a covariance of their own."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from gzsl_keras.networks.gaussians import factored, mixed_gaussians, squared_distances
from gzsl_keras.networks.scorer import ScoringHead

# Seen classes are Student's t, so that a row far from all of them does not go to the widest.
DEGREES_OF_FREEDOM = 10.0
GATE_SLOPE = 3.0  # Makes the gate about as sure as the scores on either side of it.
LOWEST = -1e30


@keras.saving.register_keras_serializable(package="gzsl_keras")
class SpreadHead(ScoringHead):
    """Ranks seen and unseen classes apart, and weighs the sides by a gate.

    An unseen class's score is a guess, which cannot compete with a fitted density. So the gate asks
    only the seen classes: is the row as near to its best one as that class's own rows are, and
    does that class lead the next clearly? Make one with `SpreadHead.of`.

    Args:
        width: Of the features.
        seen: Whether each class had training rows.
        resemblance: Maps raw semantics to shares of the seen classes, whose mixture is an unseen
            class's Gaussian.
        lead_weight: Of the lead in the gate.
        by_attributes: Ranks the unseen classes in place of `resemblance`. They have no Gaussians.
    """

    def __init__(
        self,
        width: int,
        seen: list[bool],
        resemblance: keras.layers.Layer | None,
        lead_weight: float,
        by_attributes: ScoringHead | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.seen = np.array(seen, bool)
        self.resemblance = resemblance
        self.lead_weight = lead_weight
        self.by_attributes = by_attributes
        self.modelled = self.seen | (by_attributes is None)
        self.means, self.whiteners, self.log_volumes, self.usual = (
            self.add_weight((int(self.modelled.sum()), *shape), "zeros", trainable=False)
            for shape in [(width,), (width, width), (), ()]
        )
        self.built = True

    @classmethod
    def of(
        cls,
        means: np.ndarray,
        covariances: np.ndarray,
        usual: np.ndarray,
        semantics: np.ndarray,
        seen: np.ndarray,
        guess: keras.layers.Layer,
        lead_weight: float,
    ) -> "SpreadHead":
        """From what was fitted to the seen classes, and the raw semantics of all.

        Args:
            means: [seen classes, width].
            covariances: [seen classes, width, width].
            usual: [seen classes], the mean of log(1 + squared distance) over a class's new rows.
            semantics: [classes, semantic width].
            seen: bool [classes].
            guess: A head `by_attributes`, or else a `resemblance`.
            lead_weight: See the class.
        """
        if isinstance(guess, ScoringHead):
            head = cls(means.shape[1], seen.tolist(), None, lead_weight, guess)
            return head._holding(means, *factored(covariances), usual)
        every_mean, every_covariance = mixed_gaussians(guess(semantics).numpy(), means, covariances)
        every_mean[seen], every_covariance[seen] = means, covariances
        every_usual = np.zeros(len(seen))
        every_usual[seen] = usual
        head = cls(means.shape[1], seen.tolist(), guess, lead_weight)
        return head._holding(every_mean, *factored(every_covariance), every_usual)

    def call(self, features: tf.Tensor, passes: int = 0) -> tf.Tensor:
        distances = squared_distances(features, self.means, self.whiteners)
        power, seen = DEGREES_OF_FREEDOM + self.means.shape[1], self.seen[self.modelled]
        heavy_tailed = power * tf.math.log1p(distances / DEGREES_OF_FREEDOM)
        scores = -tf.where(seen, heavy_tailed, distances) / 2 - self.log_volumes
        of_seen = tf.where(seen, scores, LOWEST)
        first, second = tf.split(tf.math.top_k(of_seen, 2).values, 2, axis=1)
        nearness = tf.nn.softmax(of_seen) * (self.usual - tf.math.log1p(distances))
        lead = tf.math.log1p(first - second)
        gate = tf.reduce_sum(nearness, axis=1, keepdims=True) + self.lead_weight * lead

        if self.by_attributes is not None:
            scores = tf.gather(scores, np.maximum(self.seen.cumsum() - 1, 0), axis=1)
            scores = tf.where(self.seen, scores, self.by_attributes(features)[:, 0])
        best_unseen = tf.reduce_max(tf.where(self.seen, LOWEST, scores), axis=1, keepdims=True)
        # Densities differ by hundreds of nats where the model is wrong, and not that much surer.
        behind = tf.math.log1p(tf.where(self.seen, first, best_unseen) - scores)
        if self.by_attributes is not None:
            # It changes no probability, but without it some unseen class would accept any row.
            behind += tf.math.log1p(tf.reduce_min(distances, axis=1, keepdims=True))
        return (tf.where(self.seen, GATE_SLOPE * gate, 0.0) - behind)[:, None]

    def with_classes(self, semantics: np.ndarray) -> "SpreadHead":
        own = [each.numpy() for each in self._tables]
        width, seen = own[0].shape[1], self.seen.tolist() + [False] * len(semantics)
        if self.resemblance is None:
            assert self.by_attributes is not None
            grown = self.by_attributes.with_classes(semantics)
            return SpreadHead(width, seen, None, self.lead_weight, grown)._holding(*own)
        roots = np.linalg.inv(own[1][self.seen].astype(float))
        means, covariances = mixed_gaussians(
            self.resemblance(semantics).numpy(),
            own[0][self.seen],
            roots.transpose(0, 2, 1) @ roots,
        )
        added = means, *factored(covariances), np.zeros(len(semantics))
        head = SpreadHead(width, seen, self.resemblance, self.lead_weight)
        return head._holding(*map(np.concatenate, zip(own, added, strict=True)))

    @property
    def _tables(self) -> list[keras.Variable]:
        return [self.means, self.whiteners, self.log_volumes, self.usual]

    def _holding(self, *tables: np.ndarray) -> "SpreadHead":
        for variable, table in zip(self._tables, tables, strict=True):
            variable.assign(table)
        return self

    def get_config(self) -> dict[str, Any]:
        return {
            "width": self.means.shape[1],
            "seen": self.seen.tolist(),
            "resemblance": self.resemblance,
            "lead_weight": self.lead_weight,
            "by_attributes": self.by_attributes,
        }
