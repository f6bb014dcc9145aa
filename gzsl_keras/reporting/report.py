"""The report of a run."""

from pathlib import Path

from gzsl_keras.data.task import Task
from gzsl_keras.trained_model import TrainedModel


def write_report(model: TrainedModel, task: Task | None, folder: Path, logs: Path) -> None:
    """Writes `report.html` in `folder`, and the same plots for TensorBoard in `logs`."""
