"""From the comparison's flags to its data sets and entries, all checked before the first run."""

import argparse
import io
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path

from gzsl_keras.cli.datasets import READ_FROM_FILES, own_data
from gzsl_keras.cli.process import Parser
from gzsl_keras.cli.train import parse
from gzsl_keras.data.names import folder_name
from gzsl_keras.errors import InputError
from gzsl_keras.methods import feature_methods
from gzsl_keras.methods.settings import settings_of
from gzsl_keras.runs.comparison import Dataset, Entry
from gzsl_keras.runs.source_digest import benchmark_digest, folder_digest, path_digest

RESERVED_FLAGS = ("--dataset", "--source", "--method", "--seed", "--output-dir", "--name")


def plan_entries(texts: Sequence[str], seeds: int, memory: Path) -> list[Entry]:
    """Each of `texts` is a method or `all`, then any of the trainer's flags and `--seeds`.

    An entry that is repeated keeps its place and takes the later number of seeds.
    """
    entries: dict[str, Entry] = {}
    for text in texts:
        # The parsers print their objection and exit, and the user must learn which entry it was.
        objection = io.StringIO()
        try:
            with redirect_stderr(objection):
                entries |= {entry.label: entry for entry in _entries(text, seeds, memory)}
        except (SystemExit, ValueError) as error:
            cause = objection.getvalue() if isinstance(error, SystemExit) else str(error)
            raise InputError(f"in {text!r}: {cause.strip().removeprefix('error: ')}") from None
    return list(entries.values())


def _entries(text: str, seeds: int, memory: Path) -> list[Entry]:
    name, *words = shlex.split(text) or [""]
    for flag in (word.partition("=")[0] for word in words):
        if flag in RESERVED_FLAGS:
            raise InputError(f"the comparison sets {flag} itself")
        if flag in ("-h", "--help"):
            raise InputError(f"for its flags, run python -m trainers.baseline --method {name} -h")
    parser = Parser(add_help=False)
    parser.add_argument("--seeds", type=int, default=seeds)
    own, words = parser.parse_known_args(words)
    if own.seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {own.seeds}")
    entries = []
    for each in feature_methods() if name == "all" else [name]:
        arguments = ("--method", each, *words)
        flags, method = parse("", None, [*arguments, "--dataset", "any"])
        label = shlex.join([each, *words])
        entries.append(
            Entry(label, arguments, method, _choices(flags, type(method), memory), own.seeds)
        )
    return entries


def _choices(flags: argparse.Namespace, method: type, memory: Path) -> dict[str, object]:
    """Every flag that is no setting of the method and may change the model. Files go by content."""
    settled = {
        "json",
        "push",
        "resume",
        "preset",
        *(flag[2:].replace("-", "_") for flag in RESERVED_FLAGS),
    }
    settled |= {setting.name for setting in settings_of(method)}
    return {
        key: path_digest(str(value), memory) if isinstance(value, str | Path) else value
        for key, value in vars(flags).items()
        if key not in settled
    }


def plan_datasets(names: Sequence[str], sources: Sequence[str], memory: Path) -> list[Dataset]:
    """`names` are benchmarks or folders. Each of `sources` is `NAME=PATH` or a bare `PATH`."""
    benchmarks = [n for n in names if _benchmark(n) in READ_FROM_FILES and not n.endswith("/")]
    source_of = _assign_sources(benchmarks, sources)
    datasets = []
    for name in dict.fromkeys(names):
        arguments = (f"--dataset={name}",)
        if source := source_of.get(name):
            digest = benchmark_digest(_benchmark(name), source, memory)
            datasets.append(Dataset(name, (*arguments, f"--source={source}"), digest))
        elif folder := own_data(name):
            digest = folder_digest(folder, memory)
            datasets.append(Dataset(folder_name(folder), arguments, digest))
        else:
            datasets.append(Dataset(name, arguments, None))
    for name, count in Counter(dataset.name for dataset in datasets).items():
        if count > 1:
            raise InputError(f"{count} data sets are called {name}: rename a folder")
    return datasets


def _assign_sources(benchmarks: Sequence[str], sources: Sequence[str]) -> dict[str, Path]:
    """A variant takes its own source, or else its benchmark's, or else the bare one."""
    given: dict[str, Path] = {}
    for text in sources:
        name, equals, rest = text.partition("=")
        if not equals or Path(text).expanduser().exists():
            name, rest = "", text
        path = Path(rest).expanduser()
        if name in given:
            raise InputError("--source is ambiguous: give it as NAME=PATH, once for each data set")
        if not rest or not path.exists():
            raise InputError(f"--source {text}: no such file or folder")
        given[name] = path
    keys = {
        name: next((key for key in (name, _benchmark(name), "") if key in given), None)
        for name in benchmarks
    }
    for key in given.keys() - keys.values():
        text = f"{key}={given[key]}".removeprefix("=")
        raise InputError(f"--source {text} is for none of the benchmarks in --datasets")
    return {name: given[key] for name, key in keys.items() if key is not None}


def _benchmark(name: str) -> str:
    return name.partition("/")[0]
