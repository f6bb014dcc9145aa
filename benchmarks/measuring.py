"""Timing functions and processes."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any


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


def run_trainer(*arguments: object) -> tuple[dict[str, Any], float, float]:
    """Runs `trainers.baseline`, and returns its result, its seconds and its peak memory in GB."""
    command = [sys.executable, "-m", "trainers.baseline", "--json", *map(str, arguments)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return json.loads(output), time.perf_counter() - started, kilobytes * 1024 / 1e9
