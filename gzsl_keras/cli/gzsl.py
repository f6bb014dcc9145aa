"""The `gzsl` command, for models that are already trained."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

from gzsl_keras.cli import evaluate, predict, versions
from gzsl_keras.cli.datasets import BenchmarkLoader
from gzsl_keras.cli.process import Parser, one_line_errors


def main(load_benchmark: BenchmarkLoader, arguments: list[str] | None = None) -> None:
    parser = Parser("gzsl", description="Use, inspect and update trained models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[..., None], text: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        sub.set_defaults(action=action)
        if name != "push":
            sub.add_argument(
                "model", type=Path, metavar="MODEL", help="a version folder or its parent"
            )
        return sub

    predict.add_flags(command("predict", predict.predict, "classify photographs or features"))
    evaluating = functools.partial(evaluate.evaluate, load_benchmark=load_benchmark)
    evaluate.add_flags(command("evaluate", evaluating, "measure a model on a data set's test rows"))
    inspect = command("inspect", versions.inspect, "show classes, calibration, data and figures")
    push = command("push", versions.push, "serve a run that was held back")
    push.add_argument("run", type=Path, metavar="RUN", help="the run's folder")
    add = command("add-classes", versions.add_classes, "make the next version, with more classes")
    add.add_argument("table", type=Path, metavar="TABLE", help="with the columns of classes.csv")
    balance = command("recalibrate", versions.recalibrate, "make the next version, rebalanced")
    balance.add_argument(
        "--unseen-share",
        type=float,
        metavar="P",
        help="the expected share of unseen-class traffic; unset, balance for H",
    )
    for sub in (inspect, push, add, balance):
        sub.add_argument("--json", action="store_true", help="print the result as one JSON object")

    flags = parser.parse_args(arguments)
    with one_line_errors():
        flags.action(flags)
