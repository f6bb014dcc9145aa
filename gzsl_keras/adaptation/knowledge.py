"""What a memory knows of each class, and how that changes a model's scores. NumPy only.

The memory scores a row by its cosine to each class's mean. Examples move a mean, unlabelled rows
add clusters that the class may be, and the model's scores move by as much as the memory's do. So a
class that nothing has touched keeps the score that its method gave it.
"""

from dataclasses import dataclass, replace

import numpy as np

from gzsl_keras.measures.score_change import Change, Claims, MovedMeans

# So many updated classes make a broad update, however many others there are.
BROAD = 20
LEAST_ABSENCE = 0.02  # However sure a class is of a cluster, its own mean keeps this weight.
UNCLAIMED = 1e4  # Keeps the mixture from touching a class that has no cluster.
# A space without training rows is trusted from the first number of classes with rows to the second.
FLOATING_CLASSES = 3, 10


@dataclass(frozen=True)
class Rules:
    """How far to trust what. A rehearsal sets them; the defaults serve a model with no folds.

    Attributes:
        sharpness: Turns cosines into log-probabilities.
        gap: The offset, in cosines, that a real mean bears against a predicted one.
        closeness: The usual cosine between a row and its class's mean.
        prior_rows: A predicted mean counts as this many examples.
        half_rows: A class with this many examples bears half the gap.
        replaced: How much of the method's own score gives way to the memory's, in the end.
        odds: Weights of `matching.signs`, and a bias: the log-odds that a cluster is a class.
        step: Multiplies the probability that a cluster is a class.
        floating: Whether the space has no centre but that of the rows which updates bring.
    """

    sharpness: float = 20.0
    gap: float = 0.33
    closeness: float = 0.7
    prior_rows: float = 2.5
    half_rows: float = 2.0
    replaced: float = 0.0
    odds: tuple[float, ...] = (0.0, 2.0, 1.0, -5.5)
    step: float = 1.0
    floating: bool = False

    @property
    def same_class(self) -> float:
        """The cosine from which two means are one class's. Tight classes may lie nearer."""
        return max(0.7, self.closeness**0.5)


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Sums of rows of unit length. A cluster has at least three, and no unlabelled row is kept.

    Attributes:
        means: [classes, units], directions: real if trained, else predicted; zero if undescribed.
        trained: [classes], the training rows behind each mean.
        example_sums: [classes, units], of the examples that were added since.
        examples: [classes], their number.
        cluster_sums: [clusters, units], of unlabelled rows that seem to share a class.
        cluster_rows: [clusters], their number.
        cluster_features: [clusters, width], their mean raw features.
        shares: [clusters, classes], the probability that each cluster is each class.
    """

    means: np.ndarray
    trained: np.ndarray
    example_sums: np.ndarray
    examples: np.ndarray
    cluster_sums: np.ndarray
    cluster_rows: np.ndarray
    cluster_features: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, means: np.ndarray, trained: np.ndarray, width: int = 0) -> "Knowledge":
        """As it is before any update."""
        classes, units = means.shape
        shapes = [(classes, units), (classes,), (0, units), (0,), (0, width), (0, classes)]
        zeros = (np.zeros(shape, np.float32) for shape in shapes)
        return cls(unit(means).astype(np.float32), trained.astype(np.float32), *zeros)

    @property
    def real(self) -> np.ndarray:
        """bool [classes]: whose mean is that of training rows."""
        return self.trained > 0

    @property
    def described(self) -> np.ndarray:
        """bool [classes]: False for a class that only its examples tell of."""
        return np.asarray(self.means.any(axis=1))

    def with_examples(self, rows: np.ndarray, labels: np.ndarray) -> "Knowledge":
        sums, counts = self.example_sums.copy(), self.examples.copy()
        np.add.at(sums, labels, rows)
        np.add.at(counts, labels, 1)
        return replace(self, example_sums=sums, examples=counts)

    def with_classes(self, means: np.ndarray) -> "Knowledge":
        """With further unseen classes, of the predicted `means` [classes, units]."""
        new = Knowledge.of(means, np.zeros(len(means)))
        grown = {name: np.concatenate([vars(self)[name], vars(new)[name]]) for name in _BY_CLASS}
        return replace(self, **grown, shares=np.pad(self.shares, ((0, 0), (0, len(means)))))

    def select(self, classes: np.ndarray) -> "Knowledge":
        kept = {name: vars(self)[name][classes] for name in _BY_CLASS}
        return replace(self, **kept, shares=self.shares[:, classes])

    def centre(self, rules: Rules) -> np.ndarray:
        """[units]. It falls short of the classes' mean, so that a single one keeps a direction."""
        counts = np.concatenate([self.examples, self.cluster_rows])
        sums = np.concatenate([self.example_sums, self.cluster_sums])
        weights = np.concatenate([self.examples > 0, self.shares.sum(axis=1)]) * rules.floating
        return weights / np.maximum(counts, 1) @ sums / (weights.sum() + 1)

    def centred(self, rules: Rules) -> "Knowledge":
        """With the sums that rows would give which were centred and normalised again."""
        if not rules.floating:
            return self
        centre = self.centre(rules)
        radius = np.sqrt(max(1 - centre @ centre, 1e-6))
        return replace(
            self,
            example_sums=(self.example_sums - np.outer(self.examples, centre)) / radius,
            cluster_sums=(self.cluster_sums - np.outer(self.cluster_rows, centre)) / radius,
        )

    def labelled_sums(self, rules: Rules) -> np.ndarray:
        """[classes, units], pointing where semantics and labelled rows put each class."""
        weights = np.where(self.real, self.trained * rules.closeness, rules.prior_rows)
        return weights[:, None].astype(np.float32) * self.means + self.example_sums

    def unlabelled_rows(self, rules: Rules) -> np.ndarray:
        """[classes], the expected number of each class's."""
        return self.cluster_rows @ self.shares * rules.step

    def change(self, rules: Rules, offset: float = 0.0) -> Change:
        """For a model whose real classes' scores are `offset` too high."""
        own, real, gap = self.centred(rules), self.real, rules.sharpness * rules.gap
        trust: np.ndarray | float = 1.0
        if rules.floating:
            # A few classes hardly show what all photographs share, so each would attract all.
            shown = (self.examples > 0).sum() + self.shares.sum()
            trust = np.where(self.described, np.interp(shown, FLOATING_CLASSES, (0, 1)), 1)
        sums, chances = own.labelled_sums(rules), self.shares * rules.step * trust
        presence, means = chances.sum(axis=0).clip(0, 1), unit(sums)
        maturity = np.maximum(real, self.examples / (self.examples + rules.half_rows))
        replaced = self._replaced(rules, presence)

        def moved(before: np.ndarray, after: np.ndarray) -> np.ndarray:
            return after - before + replaced * (before - before.mean(axis=-1, keepdims=True))

        kernel = rules.sharpness * moved(self.means.T, means.T) * trust
        bias = moved(-gap * real, -gap * maturity) + replaced * offset * (real - real.mean())
        claims, claimed = None, chances.any(axis=1)
        if claimed.any():
            chances, rows = chances[claimed], self.cluster_rows[claimed]
            grown = rows / (rows + rules.half_rows)
            claims = Claims(
                *_float32(
                    rules.sharpness * unit(own.cluster_sums[claimed] + chances @ sums).T,
                    -gap * grown,
                    rules.sharpness * means.T,
                    np.where(presence > 0, -gap * maturity, UNCLAIMED),
                    chances,
                    np.log(np.maximum(1 - presence, LEAST_ABSENCE)),
                )
            )
            maturity = np.maximum(maturity, (grown @ chances).clip(0, 1))
        parts = _float32(self.centre(rules), kernel, bias * trust, replaced, maturity)
        return Change(MovedMeans(*parts), claims)

    def _replaced(self, rules: Rules, presence: np.ndarray) -> np.ndarray:
        """[classes]. The more unseen classes the memory speaks for, the more it must for rivals."""
        free, progress = ~self.real, self.examples / (self.examples + 1)

        def overall(known: np.ndarray) -> float:
            return min(1.0, known[free].sum() / max(1, min(free.sum(), BROAD)))

        of_free = np.maximum(progress, overall(presence))
        share = np.where(free, of_free, overall(np.maximum(progress, presence)))
        return np.where(self.described, rules.replaced * share, 1)


def _float32(*arrays: np.ndarray) -> list[np.ndarray]:
    return [array.astype(np.float32) for array in arrays]


_BY_CLASS = ("means", "trained", "example_sums", "examples")


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1. A row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
