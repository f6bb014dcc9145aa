"""A scorer whose heads were trained on generated features, and can be again for new classes."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from gzsl_keras.data.rows import Rows
from gzsl_keras.data.statistics import class_means
from gzsl_keras.errors import InputError
from gzsl_keras.networks.augmented_heads import AugmentedHeads, HeadPlan
from gzsl_keras.networks.generator import Generator
from gzsl_keras.networks.preprocessing import Preprocessing
from gzsl_keras.networks.scorer import Head, Scorer
from gzsl_keras.training.stage import Stage

if TYPE_CHECKING:
    from gzsl_keras.training.run import Run


def heads_stage(
    generator: Generator,
    conditions: np.ndarray,
    anchors: np.ndarray | None,
    rows: Rows,
    plan: HeadPlan,
    steps: int,
    run: "Run",
) -> Stage:
    """Untrained `AugmentedHeads`, with batches of the real `rows` to go beside generated ones."""
    generated = max(1, (plan.batch_size - plan.real_rows) // run.devices.replicas)
    with run.scope():
        network = AugmentedHeads(
            generator, conditions, anchors, generated, plan, seed=run.seed + 1, name="heads"
        )
    return Stage(
        network,
        run.batches(rows, plan.real_rows),
        steps,
        lambda: keras.optimizers.Adam(plan.rate),
    )


def anchors_for(
    mean_predictor: keras.Model | None, semantics: np.ndarray, rows: Rows
) -> np.ndarray | None:
    """[classes, width]: the mean of a class's `rows`, or its predicted mean if it has none."""
    if mean_predictor is None:
        return None
    means, counts = class_means(rows, len(semantics))
    return np.where(counts[:, None] > 0, means, mean_predictor(semantics))


@keras.saving.register_keras_serializable(package="gzsl_keras")
class GenerativeScorer(Scorer):
    """A `Scorer` that keeps its generator. Scoring does not use it, so serving never loads it.

    Args:
        preprocessing: See `Scorer`.
        heads: See `Scorer`.
        generator: As trained.
        condition: Maps raw semantics to the generator's.
        mean_predictor: Maps raw semantics to an unseen class's anchor, if there are anchors.
        plan: The fields of the `HeadPlan` that trained the heads.
        head_steps: How many steps they took.
    """

    def __init__(
        self,
        preprocessing: Preprocessing,
        heads: dict[str, Head],
        generator: Generator,
        condition: keras.layers.Layer,
        mean_predictor: keras.Model | None,
        plan: dict[str, Any],
        head_steps: int,
        **kwargs: Any,
    ) -> None:
        super().__init__(preprocessing, heads, **kwargs)
        self.generator = generator
        self.condition = condition
        self.mean_predictor = mean_predictor
        self.plan = HeadPlan(**plan)
        self.head_steps = head_steps

    def with_classes(self, semantics: np.ndarray, added: int, run: "Run") -> "GenerativeScorer":
        if self.kept_rows is None:
            raise InputError(
                "a generative model needs the rows that its run kept to add classes, "
                "and its run folder is gone"
            )
        stage = heads_stage(
            self.generator,
            self.condition(semantics).numpy(),
            anchors_for(self.mean_predictor, semantics, self.kept_rows),
            self.kept_rows,
            self.plan,
            self.head_steps,
            run,
        )
        run.pretrain(stage)
        larger = GenerativeScorer(**self.get_config() | {"heads": stage.network.heads()})
        larger.kept_rows = self.kept_rows
        return larger

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "generator": self.generator,
            "condition": self.condition,
            "mean_predictor": self.mean_predictor,
            "plan": asdict(self.plan),
            "head_steps": self.head_steps,
        }
