"""Train, report, export, check and push: everything that a trainer does."""

import logging
import shutil
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_keras.atomic import atomic_path
from gzsl_keras.data.task import Task
from gzsl_keras.methods.method import Method
from gzsl_keras.protocol import WorkerDone, train
from gzsl_keras.reporting.report import write_report
from gzsl_keras.result import FORMAT_VERSION, Result
from gzsl_keras.runs.folder import RunFolder
from gzsl_keras.serving.export import export_model
from gzsl_keras.serving.push import ALL_CHECKS, Check
from gzsl_keras.serving.versions import EXTRA_ASSETS, default_name
from gzsl_keras.trained_model import MODEL_FILE, VALIDATION_FILE, TrainedModel
from gzsl_keras.training.devices import Devices

PROBE_ROWS = 64

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """How a run is made and kept. The trainers' flags of the same names explain each."""

    output_dir: Path = Path("saved_models")
    name: str | None = None
    preset: str = "default"
    seed: int = 0
    tune: int = 0
    unseen_share: float | None = None
    resume: bool = False
    push: bool = True
    command: str | None = None
    started: float = field(default_factory=time.monotonic)


def run_training(method: Method, task: Task, options: Options, devices: Devices) -> Result | None:
    """Makes a whole run. Workers other than the chief write nothing, and return None."""
    choices: dict[str, Any] = {
        "seed": options.seed,
        "tune": options.tune,
        "unseen_share": options.unseen_share,
    }
    request = {
        "method": method.name,
        **asdict(method),
        **choices,
        "training data": [task.problem.fingerprint, task.validation_classes],
        "test data": task.test and task.test.fingerprint,
        "replicas": devices.replicas,
        "format version": FORMAT_VERSION,
    }
    devices.require_agreement(request)
    if not devices.is_chief:
        if not devices.share_number(False):
            try:
                train(method, task, devices=devices, **choices)
            except WorkerDone:
                logger.info("This worker is done; the chief writes the outputs.")
        return None

    name = options.name or default_name(
        method.name, task.origin.name, options.preset, method.ablated
    )
    found = RunFolder.find(options.output_dir, name, request) if options.resume else None
    folder = found or RunFolder.create(options.output_dir, name, request)
    with folder.locked():
        if devices.share_number(folder.finished):
            logger.info("%s has already finished.", folder.path)
            return folder.result()
        logger.info("%s %s", "Resuming" if found else "Starting", folder.path)
        model = train(
            method,
            task,
            devices=devices,
            work=folder.work,
            logs=folder.logs,
            show_progress=True,
            **choices,
        )
        result = replace(model.result, preset=options.preset, command=options.command)
        checks = ALL_CHECKS if options.push else None
        return publish(replace(model, result=result), folder, checks, options.started, task)


def publish(
    model: TrainedModel,
    folder: RunFolder,
    checks: tuple[Check, ...] | None,
    started: float,
    task: Task | None = None,
) -> Result:
    """Fills a run's folder from a finished model, and pushes it.

    Args:
        model: What to store.
        folder: Where.
        checks: Those that may hold the model back. None pushes nothing.
        started: When this invocation began, by `time.monotonic`.
        task: The data, if it is at hand, for the report and the check of the reload.
    """
    result = replace(model.result, name=folder.name, run_id=folder.path.name)
    model = replace(model, result=result)
    probe = None
    if task is not None:
        rows = task.problem.train
        probe = rows.features[np.linspace(0, len(rows) - 1, PROBE_ROWS).astype(int)]
    shutil.rmtree(folder.saved_model, ignore_errors=True)
    export_model(model, folder.saved_model, probe)
    for name in (MODEL_FILE, VALIDATION_FILE):  # Copying is quicker than saving again.
        with atomic_path(folder.path / name) as staged:
            shutil.copyfile(folder.saved_model / EXTRA_ASSETS / name, staged)
    model.save_kept_rows(folder.path)
    write_report(model, task, folder.path, folder.logs)
    if checks is None:
        result = replace(
            result, saved_model=str(folder.saved_model), held_back="--no-push was given"
        )
    else:
        result = folder.pushed(result, checks)
    result = replace(result, run_dir=str(folder.path), seconds=time.monotonic() - started)
    folder.finish(result)
    return result
