"""Prints each figure beside its baseline from the same run."""

import argparse
import json
import shlex
import subprocess
import tempfile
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
    if "step" in flags.parts:
        report_step(baseline)
    if "command" in flags.parts:
        report_command(flags.source, baseline)
    if "epochs" in flags.parts:
        for rows in (30_000, 300_000):
            for method, seconds in scale.epoch_seconds(rows).items():
                print(f"{method}: an epoch of {rows:,} generated rows: {seconds:.1f} s", flush=True)
    sizes = {
        "classes": (30_000, 20_000, ["gaussian"]),
        "imagenet": (1_281_167, 100, list(scale.SHORT_SCHEDULES)),
    }
    for part in (part for part in sizes if part in flags.parts):
        for line in scale.whole_runs(*sizes[part]):
            print(f"generated data, {line}", flush=True)


def report_step(baseline: float | None) -> None:
    from benchmarks.step import measure_step

    seconds = measure_step()
    others = {"plain autodiff": seconds["plain"], "its arithmetic": seconds["arithmetic"]}
    print(f"one generator step: {seconds['fast']:.3f} s")
    for name, other in (others | ({"the baseline": baseline} if baseline else {})).items():
        print(f"  {name}: {other:.3f} s, {other / seconds['fast']:.2f} times as long", flush=True)


def report_command(source: Path | None, baseline: float | None) -> None:
    from benchmarks.measuring import run_trainer
    from benchmarks.serving import measure_serving
    from tfds_builders.loading import load_benchmark

    load_benchmark("flo", source)  # So that preparing the data is not timed.
    with tempfile.TemporaryDirectory() as output:
        data = ["--dataset", "flo", *(["--source", source] if source else [])]
        result, seconds, gigabytes = run_trainer(
            "--method", "an-gzsl", *data, "--output-dir", output
        )
        serving = measure_serving(Path(result["saved_model"]))
    print(
        f"the default AN-GZSL command: {seconds:.0f} s ({result['fit_seconds']:.0f} s fitting), "
        f"{gigabytes:.1f} GB, validation H {100 * result['validation']['harmonic']:.1f}"
    )
    if baseline:
        whole = PUBLISHED_STEPS * baseline
        print(
            f"  {PUBLISHED_STEPS} baseline steps: {whole:.0f} s, {whole / seconds:.0f} times that"
        )
    batch, products, single = (1000 * serving[name] for name in ("batch", "products", "single"))
    print(f"serving_default, batch 256: {batch:.2f} ms, {batch / products:.2f} times its products")
    print(f"  batch 1: {single:.2f} ms; {serving['megabytes']:.1f} MB to load", flush=True)


if __name__ == "__main__":
    main()
