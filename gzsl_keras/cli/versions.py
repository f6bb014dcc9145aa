"""The `gzsl` commands that look at a stored model or make its next version."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gzsl_keras.cli.process import start_tensorflow
from gzsl_keras.errors import InputError
from gzsl_keras.reporting import model_card, terminal
from gzsl_keras.result import Result
from gzsl_keras.runs.folder import RunFolder
from gzsl_keras.serving.push import Check, missing_classes, other_features
from gzsl_keras.serving.versions import RUNS, Stored

if TYPE_CHECKING:
    from gzsl_keras.trained_model import TrainedModel

# The user has asked for the change, so a lower H is no objection. Losing classes still is.
UPDATE_CHECKS: tuple[Check, ...] = (other_features, missing_classes)


def inspect(flags: argparse.Namespace) -> None:
    stored = Stored.find(flags.model)
    result = stored.result()
    if flags.json:
        print(result.to_json())
        return
    sections = {
        "Signatures": model_card.signature_lines(result),
        "Provenance": [f"Folder: {stored.folder}", *model_card.provenance_lines(result)],
        "Classes": model_card.class_lines(result),
    }
    blocks = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items()]
    print(terminal.summary(result), *blocks, sep="\n\n")


def push(flags: argparse.Namespace) -> None:
    folder = _run_folder(Stored.find(flags.run))
    with folder.locked():
        if not folder.saved_model.is_dir():
            raise InputError(f"{folder.path} was already pushed, as {folder.result().saved_model}")
        result = folder.pushed(replace(folder.result(), run_dir=str(folder.path)), checks=())
        if result.held_back:
            raise InputError(f"cannot push {folder.path}: {result.held_back}")
        folder.finish(result)
    print(result.to_json() if flags.json else f"Pushed as {result.saved_model}")


def add_classes(flags: argparse.Namespace) -> None:
    def change(model: "TrainedModel") -> "TrainedModel":
        from gzsl_keras import updates
        from gzsl_keras.data.readers.class_table import read_new_classes

        names, semantics = read_new_classes(flags.table, model.result.data["class_table"])
        return updates.add_classes(model, names, semantics)

    _report(_next_version(flags.model, change), flags)


def recalibrate(flags: argparse.Namespace) -> None:
    def change(model: "TrainedModel") -> "TrainedModel":
        from gzsl_keras import updates

        return updates.recalibrate(model, flags.unseen_share)

    _report(_next_version(flags.model, change), flags)


def _next_version(path: Path, change: Callable[["TrainedModel"], "TrainedModel"]) -> Result:
    started = time.monotonic()
    stored = Stored.find(path)
    serving = stored.folder.parent if stored.is_version else _run_folder(stored).serving
    start_tensorflow()
    from gzsl_keras.runs.pipeline import publish
    from gzsl_keras.trained_model import TrainedModel

    model = change(TrainedModel.load(stored.folder))
    folder = RunFolder.create(serving.parent, serving.name, {"from": str(stored.folder)})
    return publish(model, folder, UPDATE_CHECKS, started)


def _run_folder(stored: Stored) -> RunFolder:
    path = stored.run_dir(stored.result())
    if path is None or path.parent.parent.name != RUNS:
        raise InputError(f"{stored.folder} is in no run folder, OUTPUT/{RUNS}/NAME/ID")
    return RunFolder(path)


def _report(result: Result, flags: argparse.Namespace) -> None:
    text = f"{terminal.summary(result)}\n\n{terminal.outputs(result)}"
    print(result.to_json() if flags.json else text)
