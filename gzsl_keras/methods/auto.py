"""Several unlike methods, weighed on validation and exported as one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gzsl_keras.data.problem import Problem
from gzsl_keras.methods.an_gzsl import AnGzsl
from gzsl_keras.methods.dcn import Dcn
from gzsl_keras.methods.gaussian import Gaussian
from gzsl_keras.methods.method import Method
from gzsl_keras.methods.settings import setting

if TYPE_CHECKING:
    from gzsl_keras.calibration import Calibration
    from gzsl_keras.networks.scorer import Scorer
    from gzsl_keras.training.run import Run


@dataclass(frozen=True)
class Auto(Method):
    """Fits several methods on the same folds, and blends the heads that validation shows to help."""

    effort: str = setting(
        "medium", "how many members and folds to try", choices=("low", "medium", "high")
    )

    @property
    def head_search(self) -> str:
        return "blend"

    def members(self) -> dict[str, Method]:
        return {"gaussian": Gaussian(), "dcn": Dcn(), "an-gzsl": AnGzsl()}

    def variants(
        self, calibration: "Calibration", heads: Sequence[str]
    ) -> dict[str, "Calibration"]:
        return {
            f"{head} alone": replace(calibration, temperatures={head: 1.0}, weights={})
            for head in heads
        }

    def fit(self, problem: Problem, run: "Run") -> "Scorer":
        raise TypeError("Auto has no scorer of its own: `train` fits each of its members")
