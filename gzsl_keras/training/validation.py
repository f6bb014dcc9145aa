"""Fitting methods on the validation folds, and choosing among their candidates."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gzsl_keras.atomic import atomic_path
from gzsl_keras.data.folds import Fold
from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Task
from gzsl_keras.errors import TrainingError
from gzsl_keras.methods.method import Method
from gzsl_keras.metrics import harmonic_mean
from gzsl_keras.networks.preprocessing import Preprocessing
from gzsl_keras.networks.scorer import Scorer
from gzsl_keras.reporting.tensorboard import write_scalars
from gzsl_keras.training.calibration_search import best_offset
from gzsl_keras.training.fold_scores import FoldScores
from gzsl_keras.training.job import Job
from gzsl_keras.training.run import Run


@dataclass(frozen=True)
class Validation:
    """The candidate with the highest AUSUC, averaged over the folds.

    Attributes:
        choice: Its index.
        ausuc: Its mean AUSUC, before calibration.
        scores: Its scores on each fold. Only the chief has them.
    """

    choice: int
    ausuc: float
    scores: list[FoldScores]


def validate(
    methods: Mapping[str, Method], folds: Sequence[Fold], job: Job
) -> dict[str, Validation]:
    """Fits each method on each fold, skipping the fits that `job.work` shows to be finished."""
    # Folds outermost, so that the methods share one fold's rows and statistics.
    for number, fold in enumerate(folds):
        task = None
        for name, method in methods.items():
            fit = _fold_job(job, name, number)
            judge = _Judge(fit)
            run = fit.run(f"{name}, fold {number + 1} of {len(folds)}", judge=judge)
            if job.devices.share_number(judge.finished.exists()):
                continue
            task = task or fold.task()
            judge.fit(method, task, run)
    return {name: _select(name, method, folds, job) for name, method in methods.items()}


def _fold_job(job: Job, name: str, number: int) -> Job:
    return job.within(f"{name}/fold-{number + 1}")


def _select(name: str, method: Method, folds: Sequence[Fold], job: Job) -> Validation:
    choice, ausuc, scores = 0, 0.0, []
    if job.devices.is_chief:
        judges = [_Judge(_fold_job(job, name, number)) for number in range(len(folds))]
        areas = np.mean([json.loads(judge.finished.read_text()) for judge in judges], axis=0)
        choice = int(areas.argmax()) if method.selects_candidate else len(areas) - 1
        ausuc = float(areas[choice])
        scores = [
            FoldScores.load(judge.path(choice), fold.labels, fold.seen)
            for judge, fold in zip(judges, folds, strict=True)
        ]
    share = job.devices.share_number
    return Validation(int(share(choice)), share(ausuc), scores)


class _Judge:
    """Scores a fit's candidates on the fold's held-out rows, and keeps the scores on disk."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.finished = job.work / "ausuc.json"
        self.preprocessing: Preprocessing | None = None

    def path(self, candidate: int) -> Path:
        return self.job.work / f"scores-{candidate}.npz"

    def fit(self, method: Method, fold: Task, run: Run) -> None:
        assert fold.test is not None
        self.held_out: Rows = fold.test
        self.seen = fold.problem.seen
        scorer = method.fit(fold.problem, run)
        if not self.job.devices.is_chief:
            return
        if not self.path(0).exists():
            self(0, 0, lambda: scorer)
        count = len(list(self.job.work.glob("scores-*.npz")))
        stored = (
            FoldScores.load(self.path(i), self.held_out.labels, self.seen) for i in range(count)
        )
        areas = [scores.plainly_joined().curve().area for scores in stored]
        with atomic_path(self.finished) as staged:
            staged.write_text(json.dumps(areas))
        for checkpoint in self.job.work.glob("checkpoint-*.npz"):
            checkpoint.unlink()

    def __call__(self, candidate: int, step: int, make: Callable[[], Scorer]) -> None:
        if not self.job.devices.is_chief:
            return
        scorer = make()
        if not isinstance(scorer, Scorer):
            raise TrainingError(f"fit must return a Scorer, not {type(scorer).__name__}")
        # Candidates mostly share their preprocessing, which costs more than their heads.
        if scorer.preprocessing is not self.preprocessing or scorer.image_encoder is not None:
            self.preprocessing = scorer.preprocessing
            self.prepared = scorer.preprocessing.transform(scorer.features_of(self.held_out)[:])
        heads = scorer.every_pass(self.prepared)
        for head, values in heads.items():
            if values.shape[-1] != len(self.seen) or not np.isfinite(values).all():
                raise TrainingError(f"the {head} head must give every class a finite score")
        scores = FoldScores(heads, self.held_out.labels, self.seen)
        scores.save(self.path(candidate))
        if self.job.logs:
            joined = scores.plainly_joined()
            curve = joined.curve()
            u, s = curve.at(np.array(best_offset([joined])))
            figures = {"U": u, "S": s, "H": harmonic_mean(u, s), "AUSUC": curve.area}
            write_scalars(self.job.logs, {f"validation/{k}": v for k, v in figures.items()}, step)
