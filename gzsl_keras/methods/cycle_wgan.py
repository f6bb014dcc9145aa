"""cycle-WGAN: Felix, Kumar, Reid and Carneiro, ECCV 2018."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gzsl_keras.data.problem import Problem
from gzsl_keras.data.rows import Rows
from gzsl_keras.methods.generative import GenerativeMethod
from gzsl_keras.methods.settings import setting

if TYPE_CHECKING:
    from gzsl_keras.training.run import Run


@dataclass(frozen=True)
class CycleWgan(GenerativeMethod):
    """A WGAN whose features must give back their semantics to a pre-trained linear regressor."""

    cycle_weight: float = setting(0.01, "of the cycle loss's mean squared error", least=0)

    def generator_losses(
        self, problem: Problem, rows: Rows, conditions: np.ndarray, run: "Run"
    ) -> dict[str, Any]:
        from gzsl_keras.networks.losses import squared_error_to

        loss = squared_error_to(conditions)
        regressor = self.pretrained_dense(rows, conditions.shape[1], loss, run)
        return {"cycle_weight": self.cycle_weight, "regressor": regressor}
