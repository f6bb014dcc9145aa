"""f-CLSWGAN: Xian, Lorenz, Schiele and Akata, CVPR 2018."""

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
class FClsWgan(GenerativeMethod):
    """A WGAN whose features must also satisfy a classifier pre-trained on real ones."""

    classifier_weight: float = setting(0.01, "of the classifier's loss on generated rows", least=0)

    def generator_losses(
        self, problem: Problem, rows: Rows, conditions: np.ndarray, run: "Run"
    ) -> dict[str, Any]:
        from gzsl_keras.networks.losses import cross_entropy

        classifier = self.pretrained_dense(rows, len(conditions), cross_entropy, run)
        weight = self.classifier_weight
        return {"cycle_weight": 0.0, "classifier": classifier, "classifier_weight": weight}
