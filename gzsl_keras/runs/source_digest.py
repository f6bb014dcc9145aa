"""Telling whether a data set's files have changed, without loading the data set."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from gzsl_keras.atomic import atomic_path
from gzsl_keras.data.names import name_key

MAT_SUFFIXES = (".mat", ".zip")
IMAGENET_SUFFIXES = (".mat", ".npy", ".txt")
FOLDER_STEMS = ("classes", "train", "test")


def benchmark_digest(benchmark: str, source: Path, memory: Path) -> str:
    """Of a benchmark's zip file, or of all that its builder could read below a folder."""
    suffixes = IMAGENET_SUFFIXES if benchmark == "imagenet" else MAT_SUFFIXES
    files = [file for file in _files(source) if file == source or file.suffix in suffixes]
    return _digest(source, files, memory)


def folder_digest(folder: Path, memory: Path) -> str:
    """Of a data set's folder. Notes and outputs that are kept in it do not count."""
    parts = [
        entry
        for entry in sorted(folder.iterdir())
        if name_key(entry.stem) in FOLDER_STEMS or entry.suffix == ".mat"
    ]
    return _digest(folder, [file for part in parts for file in _files(part)], memory)


def encoder_digest(name: str, memory: Path) -> str:
    """Of an encoder's folder. A published encoder is known by its name."""
    folder = Path(name).expanduser()
    return _digest(folder, list(_files(folder)), memory) if name and folder.is_dir() else name


def _digest(root: Path, files: list[Path], memory: Path) -> str:
    """SHA-256 of names and contents. `memory` spares reading files that nothing has touched."""
    touched = hashlib.sha256(os.fsencode(root.resolve()))
    for file in files:
        stat = file.stat()
        # `cp -p` and `unzip` set the modification time, but nothing can set the change time.
        state = (str(file), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        touched.update(ascii(state).encode())
    record = memory / touched.hexdigest()
    if not record.exists():
        # The root's own name is in the description of the features, and can make them official.
        contents = hashlib.sha256(os.fsencode(root.resolve().name))
        for file in files:
            contents.update(os.fsencode(file.relative_to(root)))
            with file.open("rb") as stream:
                contents.update(hashlib.file_digest(stream, "sha256").digest())
        with atomic_path(record) as staged:
            staged.write_text(contents.hexdigest())
    return record.read_text()


def _files(path: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    """`path`, or the visible files below it in order. Links are followed, but not in a circle."""
    if path.is_file():
        yield path
    elif path.is_dir() and os.access(path, os.R_OK) and path.resolve() not in parents:
        parents = (*parents, path.resolve())
        for entry in sorted(path.iterdir()):
            if not entry.name.startswith("."):
                yield from _files(entry, parents)
