"""The command that makes the comparison table."""

import argparse
import logging
import shlex
import signal
import sys
from pathlib import Path

from gzsl_keras.cli.compare_plan import plan_datasets, plan_entries
from gzsl_keras.cli.datasets import BENCHMARKS
from gzsl_keras.cli.process import Parser, one_line_errors
from gzsl_keras.errors import GzslError, InputError, TrainingError
from gzsl_keras.methods import METHODS
from gzsl_keras.reporting.comparison_files import terminal_tables, write_comparison
from gzsl_keras.reporting.comparison_table import Comparison, ComparisonRow
from gzsl_keras.runs.comparison import PlannedRun
from gzsl_keras.runs.source_digest import DIGESTS

PROGRAM = "python -m trainers.benchmark"
DEFAULT_METHODS = ["gaussian", "eszsl", "dcn", "an-gzsl"]

logger = logging.getLogger(__name__)


def main(trainer: str) -> None:
    """Runs the comparison. `trainer` is the module that trains whatever `--method` names."""
    # So that a scheduler's stop ends the run under way too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with one_line_errors():
        compare(sys.argv[1:], trainer)


def compare(arguments: list[str], trainer: str) -> None:
    """Trains what is missing, and writes the tables. Raises at the end if any run failed."""
    flags = _parser().parse_args(arguments)
    folder = flags.tables or flags.output_dir / "comparison"
    memory = flags.output_dir / DIGESTS
    entries = plan_entries(flags.methods, flags.seeds, memory)
    datasets = plan_datasets(flags.datasets, flags.source, memory)
    against = flags.against or entries[0].label
    if against not in (entry.label for entry in entries):
        raise InputError(f"--against {against!r} is not one of the entries of --methods")
    # Seed by seed, so that a whole table exists early.
    runs = [
        PlannedRun(dataset, entry, seed, flags.output_dir)
        for seed in range(max(entry.seeds for entry in entries))
        for dataset in datasets
        for entry in entries
        if seed < entry.seeds
    ]
    rows = {
        (d.name, entry.label): ComparisonRow(entry.label) for d in datasets for entry in entries
    }
    tables = [
        Comparison(d.name, [rows[d.name, entry.label] for entry in entries], against)
        for d in datasets
    ]
    command = f"{PROGRAM} {shlex.join(arguments)}"

    def record(run: PlannedRun, train: bool) -> bool:
        """Whether the run's row now has its result or its failure."""
        row = rows[run.dataset.name, run.entry.label]
        try:
            if result := run.result() or (run.train(trainer) if train else None):
                row.results.append(result)
            return result is not None
        except GzslError as error:
            row.failures[run.seed] = str(error)
            return True

    missing = [run for run in runs if not record(run, train=False)]
    logger.info("%d of %d runs to train.", len(missing), len(runs))
    for number, run in enumerate(missing, 1):
        write_comparison(tables, command, folder)
        logger.info("[%d/%d] %s", number, len(missing), run)
        record(run, train=True)
    files = write_comparison(tables, command, folder)
    print(terminal_tables(tables), "\n".join(map(str, files)), sep="\n\n")
    for table in tables:
        for line in table.failures():
            logger.error("%s: %s", table.dataset, line)
    if failed := sum(len(row.failures) for row in rows.values()):
        raise TrainingError(f"{failed} of {len(runs)} runs failed")


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        PROGRAM,
        description="Train several methods under equal rules, and write their figures as Markdown, "
        "CSV and LaTeX, with a plot of the U-S curves. Finished runs are not trained again.",
    )
    add = parser.add_argument
    add("--datasets", nargs="+", required=True, metavar="NAME|PATH", help=f"folders, {BENCHMARKS}")
    add(
        "--methods",
        nargs="+",
        default=DEFAULT_METHODS,
        metavar="ENTRY",
        help=f"all, module:Class, or any of {', '.join(METHODS)}. In quotes an entry may carry "
        f"flags: 'dcn --preset paper --seeds 1' ({' '.join(DEFAULT_METHODS)})",
    )
    add("--against", metavar="ENTRY", help="the one that others are paired with (the first)")
    add("--seeds", type=int, default=3, metavar="N", help="train seeds 0 to N - 1 (%(default)s)")
    add(
        "--source",
        action="extend",
        nargs="+",
        default=[],
        metavar="[NAME=]PATH",
        help="a benchmark's folder or zip, instead of a download; one bare PATH serves all others",
    )
    add(
        "--output-dir",
        type=Path,
        default=Path("saved_models"),
        metavar="PATH",
        help="keeps the runs; nothing is pushed (%(default)s)",
    )
    add("--tables", type=Path, metavar="PATH", help="gets tables and plots (OUTPUT/comparison)")
    return parser
