"""DeViSE: Frome et al., NeurIPS 2013."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_keras.methods.ranking import RankingMethod

if TYPE_CHECKING:
    from gzsl_keras.networks.losses import Loss


@dataclass(frozen=True)
class Devise(RankingMethod):
    """Bilinear, with the sum of all hinge violations as its loss."""

    def ranking_loss(self) -> "Loss":
        from gzsl_keras.networks.losses import summed_violations

        return summed_violations
