"""`gzsl.train`: from data to a model and, if it is asked for, a run on disk."""

import logging
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from gzsl_keras import protocol
from gzsl_keras.data.readers.folder import read_folder
from gzsl_keras.data.screening import screened
from gzsl_keras.data.task import Task
from gzsl_keras.measures.thresholds import COVERAGE
from gzsl_keras.methods.method import Method
from gzsl_keras.methods.registry import method_class
from gzsl_keras.runs.folder import RunFolder
from gzsl_keras.runs.pipeline import fill_run
from gzsl_keras.runs.source_digest import DIGESTS, inputs_digest
from gzsl_keras.serving.push import ALL_CHECKS
from gzsl_keras.storage.locations import default_name
from gzsl_keras.storage.result import FORMAT_VERSION
from gzsl_keras.trained_model import TrainedModel
from gzsl_keras.training.devices import Devices

logger = logging.getLogger(__name__)


def train(
    data: Task | str | Path,
    method: Method | str = "auto",
    *,
    seed: int = 0,
    tune: int = 0,
    unseen_share: float | None = None,
    coverage: float = COVERAGE,
    unlabelled: Any = None,
    transductive: bool = False,
    shots: int = 0,
    strategy: str | Devices = "auto",
    output_dir: str | Path | None = None,
    name: str | None = None,
    resume: bool = False,
    push: bool = True,
    preset: str = "default",
    show_progress: bool = True,
    command: str | None = None,
    started: float | None = None,
    **reading: Any,
) -> TrainedModel:
    """Trains, calibrates and evaluates a model. The trainers' flags have the same names.

    Args:
        data: A task, or a folder of docs/data-format.md.
        method: A method, or its name.
        seed: The same seed on the same machine gives the same model.
        tune: How many settings from the method's search space to try first.
        unseen_share: The share of unseen-class traffic to balance for. None balances for H.
        coverage: The share of rows whose prediction set should hold their class.
        unlabelled: Inputs to `adapt` the trained model to, in place of the data set's own.
        transductive: Whether the model adapts to the test rows, without their labels.
        shots: Also measures the model with this many test rows of each unseen class as examples.
        strategy: See `Devices.select`.
        output_dir: If given, gets a run with its report, and the model as its next version.
        name: Of the model in `output_dir`.
        resume: Whether to continue the interrupted run of the same call.
        push: Whether the model may become the next version.
        preset: The named settings that a method given by name takes.
        show_progress: Whether to draw a bar on standard error.
        command: Recorded in the result.
        started: When the work began, by `time.monotonic`, for the result's `seconds`.
        reading: For `read_folder`, such as `backbone`.

    Raises:
        protocol.WorkerDone: On every worker of a cluster but the chief.
    """
    started = started or time.monotonic()
    if isinstance(method, str):
        method = method_class(method).preset(preset)
    devices = strategy if isinstance(strategy, Devices) else Devices.select(strategy)
    task = data if isinstance(data, Task) else read_folder(data, **reading)
    if unlabelled is not None:
        task = replace(task, unlabelled=unlabelled)
    task = screened(task)  # As the protocol does, so that the report shows the same rows.
    choices: dict[str, Any] = {"seed": seed, "tune": tune, "unseen_share": unseen_share}
    choices |= {"coverage": coverage, "transductive": transductive, "shots": shots}

    def trained(**folders: Any) -> TrainedModel:
        visible = show_progress and devices.is_chief
        model = protocol.train(
            method, task, devices=devices, show_progress=visible, **choices, **folders
        )
        return replace(model, result=replace(model.result, preset=preset, command=command))

    if output_dir is None:
        return trained()
    pool = task.unlabelled
    request = {
        "method": method.name,
        **asdict(method),
        **choices,
        "training data": [task.problem.fingerprint, task.validation_classes],
        "test data": task.test and task.test.fingerprint,
        "unlabelled": None if pool is None else inputs_digest(pool, Path(output_dir) / DIGESTS),
        "replicas": devices.replicas,
        "format version": FORMAT_VERSION,
    }
    devices.require_agreement(request)
    if not devices.is_chief:
        if not devices.share_number(False):
            trained()
        raise protocol.WorkerDone

    dataset = task.origin.name + "_transductive" * transductive
    name = name or default_name(method.name, dataset, preset, method.ablated)
    found = RunFolder.find(Path(output_dir), name, request) if resume else None
    folder = found or RunFolder.create(Path(output_dir), name, request)
    with folder.locked():
        if devices.share_number(folder.finished):
            logger.info("%s has already finished.", folder.path)
            return TrainedModel.load(folder.path)
        logger.info("%s %s", "Resuming" if found else "Starting", folder.path)
        model = trained(work=folder.work, logs=folder.logs)
        result = fill_run(model, folder, ALL_CHECKS if push else None, started, task)
        return replace(model, result=result)
