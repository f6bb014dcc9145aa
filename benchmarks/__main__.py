"""Prints each figure beside its baseline from the same run."""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gzsl_keras.cli.process import start_tensorflow

PARTS = ["step", "command", "epochs", "classes", "imagenet"]
PUBLISHED_STEPS = 7040  # f-CLSWGAN's 80 epochs on FLO, the cheapest published recipe.


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="(all)")
    parser.add_argument("--source", type=Path, help="FLO's files, instead of a download")
    parser.add_argument(
        "--baseline", help='a command whose last line is JSON with its "seconds_per_step"'
    )
    flags = parser.parse_args()
    start_tensorflow()
    from benchmarks import scale

    baseline = None
    if flags.baseline:
        output = subprocess.check_output(shlex.split(flags.baseline), text=True)
        baseline = json.loads(output.splitlines()[-1])["seconds_per_step"]
    parts = {
        "step": step_lines(baseline),
        "command": command_lines(flags.source, baseline),
        "epochs": scale.epochs(),
        "classes": scale.whole_runs(30_000, unseen=20_000, steps=50),
        "imagenet": scale.whole_runs(1_281_167, unseen=100, steps=300),
    }
    for part in flags.parts:
        for line in parts[part]:
            print(line, flush=True)


def step_lines(baseline: float | None) -> Iterator[str]:
    from benchmarks.step import measure_step
    from gzsl_keras.networks.products import resolve_precision

    seconds = measure_step()
    others = {
        "the same in float32": seconds["same"],
        "plain autodiff in float32": seconds["plain"],
        "its arithmetic at the float32 rate": seconds["arithmetic"],
    }
    yield f"one generator step with {resolve_precision('auto')} products: {seconds['fast']:.3f} s"
    for name, other in (others | ({"the baseline": baseline} if baseline else {})).items():
        yield f"  {name}: {other:.3f} s, {other / seconds['fast']:.2f} times as long"


def command_lines(source: Path | None, baseline: float | None) -> Iterator[str]:
    from benchmarks.measuring import run_trainer
    from benchmarks.serving import describe_serving
    from tfds_builders.loading import load_benchmark

    load_benchmark("flo", source)  # So that preparing the data is not timed.
    with tempfile.TemporaryDirectory() as output:
        data = ["--dataset", "flo", *(["--source", source] if source else [])]
        result, process = run_trainer("--method", "an-gzsl", *data, "--output-dir", output)
        yield (
            f"the default AN-GZSL command: {process} ({result['fit_seconds']:.0f} s fitting), "
            f"validation H {100 * result['validation']['harmonic']:.1f}"
        )
        if baseline:
            whole = PUBLISHED_STEPS * baseline
            ratio = whole / process.seconds
            yield f"  {PUBLISHED_STEPS} baseline steps: {whole:.0f} s, {ratio:.0f} times as long"
        yield f"  {describe_serving(Path(result['saved_model']), repeats=200)}"


if __name__ == "__main__":
    main()
