"""A user's own method, as in docs/architecture.md."""

from dataclasses import dataclass

import numpy as np

from gzsl_keras.data.statistics import Moments
from gzsl_keras.methods.method import PreprocessedMethod
from gzsl_keras.methods.semantic_space import unit_semantics
from gzsl_keras.methods.settings import setting
from gzsl_keras.networks.layers import fixed_dense
from gzsl_keras.networks.scorer import Head, Scorer


@dataclass(frozen=True)
class RidgeRegression(PreprocessedMethod):
    """Regresses the semantics from the features."""

    ridge: float = setting(1.0, "regulariser of the regression", above=0)

    def fit(self, problem, run):
        preprocessing, rows = self.prepare(problem, run)
        describe = unit_semantics(problem.semantics[problem.seen])
        moments = Moments.of(rows, len(problem.class_names))
        targets = (moments.means.T * moments.shares) @ describe(problem.semantics).numpy()
        kernel = np.linalg.solve(moments.second + self.ridge * np.eye(rows.width), targets)
        head = Head.described(fixed_dense(kernel), describe, problem.semantics)
        return Scorer(preprocessing, {"ridge": head})
