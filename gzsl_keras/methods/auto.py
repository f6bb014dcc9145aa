"""Several unlike methods, weighed on validation and exported as one model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gzsl_keras.data.problem import Problem
from gzsl_keras.methods.an_gzsl import AnGzsl
from gzsl_keras.methods.dcn import Dcn
from gzsl_keras.methods.gaussian import Gaussian
from gzsl_keras.methods.kernel import Kernel
from gzsl_keras.methods.method import Method
from gzsl_keras.methods.settings import setting

if TYPE_CHECKING:
    from gzsl_keras.calibration import Calibration
    from gzsl_keras.networks.scorer import Scorer
    from gzsl_keras.training.run import Run


@dataclass(frozen=True)
class Auto(Method):
    """Fits several methods on the same folds, and blends the heads that help on validation.

    A member that gets no weight is not refitted, and is not in the model.
    """

    effort: str = setting(
        "medium",
        "low fits the two closed forms; medium adds DCN and AN-GZSL; high triples the folds",
        choices=("low", "medium", "high"),
    )

    @property
    def head_search(self) -> str:
        return "blend"

    def fold_count(self, problem: Problem) -> int:
        return self.folds or super().fold_count(problem) * (3 if self.effort == "high" else 1)

    def members(self) -> dict[str, Method]:
        networks = [] if self.effort == "low" else [Dcn(), AnGzsl()]
        return {member.name: member for member in (Gaussian(), Kernel(), *networks)}

    def variants(
        self, calibration: "Calibration", own_temperatures: Mapping[str, float]
    ) -> dict[str, "Calibration"]:
        """Each head by itself."""
        return {
            f"{head} alone": replace(calibration, temperatures={head: temperature}, weights={})
            for head, temperature in own_temperatures.items()
        }

    def fit(self, problem: Problem, run: "Run") -> "Scorer":
        raise TypeError("Auto has no scorer of its own: `train` fits each of its members")
