"""CADA-VAE: Schonfeld, Ebrahimi, Sinha, Darrell and Akata, CVPR 2019."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gzsl_keras.data.problem import Problem
from gzsl_keras.methods.method import IterativeMethod, SearchSpace
from gzsl_keras.methods.settings import LogRange, setting

if TYPE_CHECKING:
    from gzsl_keras.networks.scorer import Scorer
    from gzsl_keras.training.run import Run


@dataclass(frozen=True)
class CadaVae(IterativeMethod):
    """Aligned VAEs for features and semantics, then a softmax on samples of their latent space.

    The losses' weights follow the length of training, so the VAEs always take all their steps.
    Validation chooses the classifier's.
    """

    usual_steps = 800

    hidden: int = setting(512, "ReLU units of each encoder and decoder", least=1)
    latent: int = setting(64, "width of the shared latent space", least=1)
    classifier_steps: int = setting(100, "steps of the classifier in each round", least=1)
    classifier_rate: float = setting(3e-3, "the classifier's learning rate", above=0)

    def search_space(self) -> SearchSpace:
        return {"learning_rate": LogRange(1e-4, 3e-3), "latent": (32, 64, 128)}

    def fit(self, problem: Problem, run: "Run") -> "Scorer":
        from keras.optimizers import Adam

        from gzsl_keras.methods.semantic_space import fit_semantic_map
        from gzsl_keras.networks.aligned_vaes import AlignedVaes, LatentClassifier
        from gzsl_keras.networks.layers import snapshot
        from gzsl_keras.networks.scorer import Head, Scorer
        from gzsl_keras.training.stage import Stage

        preprocessing, rows = self.prepare(problem, run)
        semantic_map = fit_semantic_map(problem.semantics[problem.seen], norm=8)
        semantics = semantic_map(problem.semantics).numpy()
        rounds, steps = self.schedule(problem)
        batches = run.batches(rows, self.batch_size)
        with run.scope():
            vaes = AlignedVaes(
                rows.width, semantics, self.hidden, self.latent, rounds * steps, seed=run.seed
            )
            classifier = LatentClassifier(vaes, problem.seen, seed=run.seed + 1)
        run.pretrain(Stage(vaes, batches, rounds * steps, lambda: Adam(self.learning_rate)))
        encoder = snapshot(vaes.encoders[0])

        def scorer() -> Scorer:
            kernel, bias = classifier.softmax.get_weights()
            # A row is scored at its latent mean: the encoder's log-variances get no weight.
            prototypes = np.pad(kernel.T, ((0, 0), (0, self.latent)))
            return Scorer(preprocessing, {"latent": Head.linear(prototypes, bias, embed=encoder)})

        stage = Stage(
            classifier, batches, self.classifier_steps, lambda: Adam(self.classifier_rate)
        )
        return run.train([stage], rounds, scorer)
