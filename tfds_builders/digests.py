"""Telling source files apart by content, without reading them again on every run."""

import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path

from gzsl_keras.atomic import atomic_path
from gzsl_keras.data.readers.mat import MatPath
from gzsl_keras.errors import InputError


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_on_disk(path: MatPath) -> Path:
    """`path` itself, or the archive that holds it."""
    return Path(str(path.root.filename)) if isinstance(path, zipfile.Path) else path


def digest_of_files(files: Sequence[MatPath], memory: Path) -> str:
    """A short name for the contents of `files`. Their hashes are remembered in `memory`."""
    digest = hashlib.sha256()
    for file in files:
        try:
            digest.update(_remembered_sha256(file_on_disk(file), memory).encode())
        except OSError as error:
            raise InputError(f"{error.filename or memory}: {error.strerror}") from error
        if isinstance(file, zipfile.Path):
            digest.update(file.at.encode())
    return digest.hexdigest()[:20]


def _remembered_sha256(path: Path, memory: Path) -> str:
    stat = path.stat()
    # `cp -p` and `unzip` set the modification time, but nothing can set the change time.
    state = (str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    record = memory / hashlib.sha256(repr(state).encode()).hexdigest()
    if not record.exists():
        with atomic_path(record) as staged:
            staged.write_text(sha256_of(path))
    return record.read_text()
