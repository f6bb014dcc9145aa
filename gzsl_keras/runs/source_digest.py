"""Telling whether a data set's files have changed, without loading the data set."""

import hashlib
import os
import pickle
from pathlib import Path
from typing import Any

from gzsl_keras.data.readers.check import files_read
from gzsl_keras.files.digests import remembered_hashes
from gzsl_keras.files.walking import files_under

DIGESTS = ".digests"  # In the output folder.
MAT_SUFFIXES = (".mat", ".zip")
IMAGENET_SUFFIXES = (".mat", ".npy", ".txt")


def benchmark_digest(benchmark: str, source: Path, memory: Path) -> str:
    """Of a benchmark's zip file, or of all that its builder could read below a folder."""
    suffixes = IMAGENET_SUFFIXES if benchmark == "imagenet" else MAT_SUFFIXES
    files = [
        file
        for file in files_under(source, strict=False)
        if file == source or file.suffix in suffixes
    ]
    return _digest(source, files, memory)


def folder_digest(folder: Path, memory: Path) -> str:
    """Of a data set's folder or zip file. Notes and outputs that are kept in it do not count."""
    return _digest(folder, files_read(folder), memory)


def path_digest(name: str, memory: Path) -> str:
    """Of a file or a folder. Anything else, such as a published encoder, is known by its name."""
    path = Path(name).expanduser()
    if not (name and os.path.exists(path)):  # noqa: PTH110, as any text may be tried.
        return name
    return _digest(path, list(files_under(path, strict=False)), memory)


def inputs_digest(inputs: Any, memory: Path) -> str:
    """Of whatever `classify` takes."""
    if isinstance(inputs, str | os.PathLike):
        return path_digest(os.fspath(inputs), memory)
    if isinstance(inputs, list | tuple):
        inputs = [inputs_digest(each, memory) for each in inputs]
    return hashlib.sha256(pickle.dumps(inputs)).hexdigest()


def _digest(root: Path, files: list[Path], memory: Path) -> str:
    # The root's own name is in the description of the features, and can make them official.
    names = [root.resolve().name, *(os.path.relpath(file, root) for file in files)]
    return hashlib.sha256(ascii([names, remembered_hashes(files, memory)]).encode()).hexdigest()
