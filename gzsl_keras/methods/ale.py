"""ALE, attribute label embedding: Akata et al., TPAMI 2016."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_keras.methods.ranking import RankingMethod

if TYPE_CHECKING:
    from gzsl_keras.networks.losses import Loss


@dataclass(frozen=True)
class Ale(RankingMethod):
    """Bilinear, with the mean violation weighted by the harmonic number of their count."""

    def ranking_loss(self) -> "Loss":
        from gzsl_keras.networks.losses import rank_weighted_violation

        return rank_weighted_violation
