"""Timing functions and processes."""

import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Process(NamedTuple):
    """A finished process's standard output, time and peak resident memory."""

    output: str
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.gigabytes:.2f} GB"


def side_by_side(functions: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Median seconds per call. The functions take turns, so that load slows all alike."""
    times: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(1 + repeats):
        for name, function in functions.items():
            started = time.perf_counter()
            function()
            times[name].append(time.perf_counter() - started)
    # The first call traces and compiles.
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def run_python(*arguments: object) -> Process:
    # A child inherits its parent's peak memory as its own, so a small process stands between.
    command = [sys.executable, "-m", __name__, *map(str, arguments)]
    return Process(*json.loads(subprocess.check_output(command)))


def run_trainer(*arguments: object) -> tuple[dict[str, Any], Process]:
    """Runs `trainers.baseline`, and returns its result too."""
    process = run_python("-m", "trainers.baseline", "--json", *arguments)
    return json.loads(process.output), process


def _measure(arguments: list[str]) -> Process:
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, *arguments], text=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return Process(output, time.perf_counter() - started, peak * unit / 1e9)


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1:])))
