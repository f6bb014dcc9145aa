"""A closed form: Gaussian classes, whose unseen means are predicted from the semantics."""

import functools
import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gzsl_keras.data.problem import Problem
from gzsl_keras.methods.method import PreprocessedMethod, SearchSpace
from gzsl_keras.methods.settings import LogRange, setting

if TYPE_CHECKING:
    import keras

    from gzsl_keras.methods.feature_space import ClassSpace
    from gzsl_keras.networks.scorer import Scorer
    from gzsl_keras.training.run import Run

# (semantic power, ridge, gamma). Partly whitened semantics need a larger ridge.
REGRESSIONS = (
    (1.0, 0.1, 0.01),
    (1.0, 0.3, 0.01),
    (1.0, 1.0, 0.01),
    (0.5, 1.0, 0.01),
    (0.5, 3.0, 0.01),
    (1.0, 5.0, 0.01),
    (1.0, 0.3, 0.3),
)


@dataclass(frozen=True)
class Gaussian(PreprocessedMethod):
    """Whitens by the pooled within-class covariance, and scores by the cosine to each class mean.

    Seen classes keep their real means. Kernel ridge regression on the semantics predicts the
    others, so a new class costs one kernel row. The rows are read once, for per-class sums and one
    scatter matrix. Validation chooses every setting that is left unset.
    """

    shrinkages: ClassVar[tuple[float, ...]] = (1.0, 3.0, 10.0)

    components: int = setting(1024, "principal components to keep and whiten", least=1)
    shrinkage: float | None = None  # type: ignore[assignment]
    semantic_power: float | None = setting(
        None, "power of the semantics' singular values: 1 keeps them, 0 whitens", least=0
    )
    ridge: float | None = setting(None, "of the regression from semantics to means", above=0)
    gamma: float | None = setting(None, "of its Gaussian kernel; near 0 it is linear", above=0)

    def search_space(self) -> SearchSpace:
        return {
            "shrinkage": LogRange(0.1, 30),
            "semantic_power": (0.25, 0.5, 0.75, 1.0),
            "ridge": LogRange(0.01, 30),
            "gamma": LogRange(0.01, 3),
        }

    def candidates(self) -> list[dict[str, float]]:
        names = ("shrinkage", "semantic_power", "ridge", "gamma")
        fixed = {name: value for name in names if (value := getattr(self, name)) is not None}
        grid = (
            dict(zip(names, (shrinkage, *regression), strict=True)) | fixed
            for shrinkage, regression in itertools.product(self.shrinkages, REGRESSIONS)
        )
        return list({tuple(candidate.values()): candidate for candidate in grid}.values())

    def class_space(self, problem: Problem, run: "Run") -> "tuple[list[keras.Layer], ClassSpace]":
        """The space of the class means, and the layers that lead there from raw features."""
        from gzsl_keras.methods.feature_space import fit_class_space

        space = fit_class_space(problem, self.scaling, self.components)
        return [space.preprocessing], space

    def fit(self, problem: Problem, run: "Run") -> "Scorer":
        import keras

        from gzsl_keras.methods.semantic_space import fit_mean_predictor
        from gzsl_keras.networks.layers import chain
        from gzsl_keras.networks.scorer import Head, Scorer

        seen, semantics = problem.seen, problem.semantics
        (preprocessing, *further), space = self.class_space(problem, run)
        unit = keras.layers.UnitNormalization()

        @functools.cache
        def regression(*settings: float) -> tuple[keras.Model, np.ndarray]:
            predictor = fit_mean_predictor(semantics[seen], space.means[seen], *settings)
            return predictor, np.where(seen[:, None], space.means, predictor(semantics))

        @functools.cache
        def whitening(shrinkage: float) -> tuple[keras.Layer, keras.Model]:
            # It is diagonal in this space, so all candidates share one projection.
            whiten = keras.layers.Rescaling(space.whitening(shrinkage).tolist())
            return whiten, chain(preprocessing.units, *further, whiten, unit)

        def build(shrinkage: float, semantic_power: float, ridge: float, gamma: float) -> Scorer:
            predictor, means = regression(semantic_power, ridge, gamma)
            whiten, embed = whitening(shrinkage)
            describe = chain(semantics.shape[1], predictor, whiten, unit)
            head = Head.linear(unit(whiten(means)).numpy(), embed=embed, describe=describe)
            return Scorer(preprocessing, {"cosine": head})

        return run.choose(self.candidates(), build)
