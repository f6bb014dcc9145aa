"""AN-GZSL, but each worker writes its weights where a test can compare them."""

import os
from dataclasses import dataclass

import numpy as np

from gzsl_keras.methods.an_gzsl import AnGzsl
from gzsl_keras.networks.network import Network

Network.compilable = False  # Two processes would compile for longer than they train.


@dataclass(frozen=True)
class Recording(AnGzsl):
    def fit(self, problem, run):
        scorer = super().fit(problem, run)
        np.save(os.environ["RECORD"], np.concatenate([w.ravel() for w in scorer.get_weights()]))
        return scorer
