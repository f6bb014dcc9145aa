"""SJE, structured joint embedding: Akata et al., CVPR 2015."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_keras.methods.ranking import RankingMethod

if TYPE_CHECKING:
    from gzsl_keras.networks.losses import Loss


@dataclass(frozen=True)
class Sje(RankingMethod):
    """Bilinear, with only the worst violation as its loss."""

    def ranking_loss(self) -> "Loss":
        from gzsl_keras.networks.losses import worst_violation

        return worst_violation
