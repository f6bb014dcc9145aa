"""The record of a run, from which every table and plot is rebuilt."""

import json
import platform
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from gzsl_keras.atomic import atomic_path
from gzsl_keras.errors import InputError

# Of everything that a run stores. Raise it, and add a migration, when any of that changes.
FORMAT_VERSION = 1
WITH_OFFSET, WITHOUT_OFFSET = "with offset", "without offset"

Figures = dict[str, float | None]


def installed_versions() -> dict[str, str]:
    packages = ("gzsl-keras", "tensorflow", "keras", "numpy")
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in packages
    }


@dataclass(frozen=True)
class Result:
    """What was trained, what validation chose, and how it did. `docs/outputs.md` has each field.

    Figures are the fields of `Metrics`. Whatever needs test rows is None without them.
    """

    method: str
    settings: dict[str, Any]
    seed: int
    data: dict[str, Any]
    classes: list[dict[str, Any]]
    chosen: dict[str, dict[str, Any]]
    calibration: dict[str, Any]
    validation: Figures
    test: Figures | None
    variants: dict[str, dict[str, Any]]
    curve: dict[str, list[float]] | None
    fit_seconds: float
    ablation: str | None = None
    trials: list[dict[str, Any]] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    preset: str = "default"
    command: str | None = None
    name: str | None = None
    run_id: str | None = None
    run_dir: str | None = None
    saved_model: str | None = None
    held_back: str | None = None
    seconds: float | None = None
    versions: dict[str, str] = field(default_factory=installed_versions)
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, allow_nan=False)

    def save(self, path: Path) -> None:
        with atomic_path(path) as staged:
            staged.write_text(self.to_json() + "\n")

    @classmethod
    def load(cls, path: Path) -> "Result":
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] <= FORMAT_VERSION:
                return cls(**stored)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged, or is not a result: {error}") from error
        raise InputError(
            f"{path} has format version {stored['format_version']}, and this gzsl-keras reads "
            f"up to {FORMAT_VERSION}: upgrade it"
        )
