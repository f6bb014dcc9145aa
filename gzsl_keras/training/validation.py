"""Fitting methods on the validation folds, and choosing among their candidates."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import tensorflow as tf

from gzsl_keras.data.folds import Fold
from gzsl_keras.data.problem import Problem
from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Task
from gzsl_keras.errors import TrainingError
from gzsl_keras.files.atomic import atomic_path
from gzsl_keras.measures.calibration_search import peak_offset
from gzsl_keras.measures.fold_scores import FoldScores
from gzsl_keras.measures.metrics import harmonic_mean
from gzsl_keras.networks.preprocessing import Preprocessing
from gzsl_keras.networks.scorer import Scorer
from gzsl_keras.training.fitting import Fitting, FurtherChoice
from gzsl_keras.training.tensorboard import write_scalars
from gzsl_keras.training.workspace import Workspace


class Learner(Protocol):
    """What validation needs of a method."""

    @property
    def selects_candidate(self) -> bool: ...

    def fit(self, problem: Problem, fitting: Fitting) -> Scorer: ...


@dataclass(frozen=True)
class Validation:
    """The candidates with the highest AUSUC, averaged over the folds.

    Attributes:
        choices: The candidate's index, for each choice that the method makes.
        ausuc: The last one's mean AUSUC, before calibration.
        scores: Its scores on each fold. Only the chief has them.
    """

    choices: tuple[int, ...] = ()
    ausuc: float = 0.0
    scores: Sequence[FoldScores] = ()


def validate(
    methods: Mapping[str, Learner], folds: Sequence[Fold], workspace: Workspace
) -> dict[str, Validation]:
    """Fits each method on each fold, skipping the fits that the workspace shows to be finished."""
    found, unsettled = dict.fromkeys(methods, Validation()), list(methods)
    while unsettled:
        judges: dict[str, list[_Judge]] = {name: [] for name in unsettled}
        # Folds outermost, so that the methods share one fold's rows and statistics.
        for number, fold in enumerate(folds, 1):
            task = functools.cache(fold.task)
            for name in unsettled:
                choices = found[name].choices
                turn = f"-choice-{len(choices) + 1}" if choices else ""
                judge = _Judge(workspace.within(f"{name}/fold-{number}{turn}"))
                judges[name].append(judge)
                stage = f"fold {number} of {len(folds)}"
                fitting = judge.workspace.fitting(name, stage, judge=judge, choices=choices)
                if not workspace.devices.share_number(judge.finished.exists()):
                    judge.fit(methods[name], task(), fitting)
        for name in judges:
            found[name], goes_on = _select(methods[name], judges[name], found[name].choices)
            if not goes_on:
                unsettled.remove(name)
    return found


def _select(
    method: Learner, judges: Sequence["_Judge"], earlier: tuple[int, ...]
) -> tuple[Validation, bool]:
    """The best candidate, and whether the method has a further choice to make."""
    devices = judges[0].workspace.devices
    choice, ausuc, goes_on, scores = 0, 0.0, False, []
    if devices.is_chief:
        verdicts = [json.loads(judge.finished.read_text()) for judge in judges]
        areas = np.mean([verdict["ausuc"] for verdict in verdicts], axis=0)
        choice = int(areas.argmax()) if method.selects_candidate else len(areas) - 1
        ausuc, goes_on = float(areas[choice]), verdicts[0]["goes on"]
        scores = [FoldScores.load(judge.path(choice)) for judge in judges]
    share = devices.share_number
    return Validation((*earlier, int(share(choice))), share(ausuc), scores), bool(share(goes_on))


class _Judge:
    """Scores a fit's candidates on the fold's held-out rows, and keeps the scores on disk."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.finished = workspace.work / "ausuc.json"
        self.preprocessing: Preprocessing | None = None
        self.areas: dict[int, float] = {}

    def path(self, candidate: int) -> Path:
        return self.workspace.work / f"scores-{candidate}.npz"

    def fit(self, method: Learner, fold: Task, fitting: Fitting) -> None:
        assert fold.test is not None
        self.held_out: Rows = fold.test
        self.seen = fold.problem.seen
        goes_on = True
        with suppress(FurtherChoice), fitting.seeded():
            scorer, goes_on = method.fit(fold.problem, fitting), False
        if self.workspace.devices.is_chief:
            if not self.path(0).exists():
                self(0, 0, lambda: scorer)
            elif not goes_on:
                # A scorer that is put together from several choices is judged in a turn of its own.
                goes_on = scorer.heads.keys() != FoldScores.load(self.path(0)).heads.keys()
            count = len(list(self.workspace.work.glob("scores-*.npz")))
            areas = [self._area(candidate) for candidate in range(count)]
            with atomic_path(self.finished) as staged:
                staged.write_text(json.dumps({"ausuc": areas, "goes on": goes_on}))
            for checkpoint in self.workspace.work.glob("checkpoint-*.npz"):
                checkpoint.unlink()
        vars(self).update(held_out=None, prepared=None, preprocessing=None)  # Frees the fold.

    def _area(self, candidate: int) -> float:
        if candidate in self.areas:
            return self.areas[candidate]
        # It was judged before the run was interrupted.
        return FoldScores.load(self.path(candidate)).plainly_joined().curve().area

    def __call__(self, candidate: int, step: int, make: Callable[[], Scorer]) -> None:
        if not self.workspace.devices.is_chief:
            return
        scorer = make()
        if not isinstance(scorer, Scorer):
            raise TrainingError(f"fit must return a Scorer, not {type(scorer).__name__}")
        # Candidates mostly share their preprocessing, which costs more than their heads.
        if scorer.preprocessing is not self.preprocessing or scorer.image_encoder is not None:
            self.preprocessing = scorer.preprocessing
            features = tf.constant(scorer.features_of(self.held_out)[:])
            self.prepared = scorer.preprocessing.call(features)
        heads = scorer.every_pass(self.prepared)
        for head, values in heads.items():
            if values.shape[-1] != len(self.seen) or not np.isfinite(values).all():
                raise TrainingError(f"the {head} head must give every class a finite score")
        scores = FoldScores(heads, self.held_out.labels, self.seen)
        scores.save(self.path(candidate))
        curve = scores.plainly_joined().curve()
        self.areas[candidate] = curve.area
        if self.workspace.logs:
            u, s = curve.at(np.array(peak_offset([curve])))
            figures = {"U": u, "S": s, "H": harmonic_mean(u, s), "AUSUC": curve.area}
            write_scalars(
                self.workspace.logs, {f"validation/{k}": v for k, v in figures.items()}, step
            )
