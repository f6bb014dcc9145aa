"""Times every feature through the command line, Python and the SavedModel, beside a peer."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Process, run_python
from benchmarks.width.inputs import Size, write_inputs

JOBS = ("check", "train", "predict", "evaluate", "adapt", "add-examples", "add-classes", "export")
PEER_JOBS = ("train", "predict", "evaluate")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.width", description=__doc__)
    add = parser.add_argument
    add("--method", default="gaussian", help="(%(default)s)")
    add("--jobs", nargs="+", choices=JOBS, default=JOBS, help="(all)")
    add("--rows", type=int, default=10_000, help="of the usual input (%(default)s)")
    add("--classes", type=int, default=100, help="of the usual input (%(default)s)")
    add("--seed", type=int, default=0, help="of the generated data (%(default)s)")
    flags = parser.parse_args()
    rows, classes, jobs = flags.rows, flags.classes, {"train", *flags.jobs}
    for size in (Size(rows, classes), Size(10 * rows, classes), Size(rows, 10 * classes)):
        print(f"{size.rows:,} rows and {size.classes:,} classes")
        with tempfile.TemporaryDirectory() as name:
            write_inputs(Path(name), size, flags.seed)
            for job in filter(jobs.__contains__, JOBS):
                print(f"  {job}: {'; '.join(ways(job, Path(name), flags.method))}", flush=True)


def ways(job: str, folder: Path, method: str) -> Iterator[str]:
    def called(job: str) -> Process:
        process = run_python("-m", "benchmarks.width.calls", job, folder, method)
        return process._replace(seconds=float(process.output))

    yield f"command {run_python('-m', *command(job, folder, method))}"
    yield f"Python {called(job)}"
    if job == "predict":
        yield f"SavedModel {called('serve')}"
    if job in PEER_JOBS:
        yield f"peer {run_python('-m', 'benchmarks.width.peer', job, folder)}"


def command(job: str, folder: Path, method: str) -> list[object]:
    data, model = folder / "data", folder / "out/model"
    if job == "train":
        outputs = ["--output-dir", model.parent, "--name", model.name]
        return ["trainers.baseline", "--method", method, "--dataset", data, *outputs]
    if job == "check":
        return ["trainers.gzsl", job, data]
    # Each update starts from the model as it was trained.
    model = shutil.copytree(model, folder / job / "model")
    if job == "export":
        return ["trainers.gzsl", "litert", model, folder / "model.tflite"]
    inputs: dict[str, list[object]] = {
        "predict": [folder / "pool.npy", "--csv"],
        "evaluate": [data],
        "adapt": [folder / "pool.npy"],
        "add-examples": [folder / "examples.npz"],
        "add-classes": [folder / "new.csv"],
    }
    return ["trainers.gzsl", job, model, *inputs[job]]


if __name__ == "__main__":
    main()
