"""What DeViSE, SJE and ALE share: bilinear scores x'Wa, trained to rank the true class first."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_keras.data.problem import Problem
from gzsl_keras.methods.embedding import EmbeddingMethod, Recipe

if TYPE_CHECKING:
    from gzsl_keras.networks.losses import Loss


@dataclass(frozen=True)
class RankingMethod(EmbeddingMethod):
    """The semantics are centred and have unit norm, as the margin of 1 assumes."""

    @abstractmethod
    def ranking_loss(self) -> "Loss":
        """Of scores [batch, seen classes] and labels [batch]."""

    def recipe(self, problem: Problem, width: int, seed: int) -> Recipe:
        import keras

        from gzsl_keras.methods.semantic_space import unit_semantics
        from gzsl_keras.networks.layers import chain

        describe = unit_semantics(problem.semantics[problem.seen])
        seen = describe(problem.semantics[problem.seen]).numpy()
        bilinear = keras.layers.Dense(seen.shape[1], use_bias=False, kernel_initializer="zeros")
        loss = self.ranking_loss()
        return Recipe(
            chain(width, bilinear),
            lambda embedded, labels: loss(embedded @ seen.T, labels),
            describe,
        )
