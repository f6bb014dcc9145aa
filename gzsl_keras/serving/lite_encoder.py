"""Photographs to features without TensorFlow, by the backbone in LiteRT."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from gzsl_keras.data.readers.image_files import read_image_bytes
from gzsl_keras.encoders.extraction import extract
from gzsl_keras.errors import InputError
from gzsl_keras.storage.litert import Program


class LiteEncoder:
    """Stands in for an `ImageEncoder`."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def encode_each(self, paths: Iterable[Path]) -> Iterator[np.ndarray | InputError]:
        """Yields each file's features, or what is wrong with it."""
        size = self._program.shape[1]
        return chain.from_iterable(extract(self._encode, size, paths, read_image_bytes))

    def _encode(self, batch: np.ndarray) -> list[np.ndarray]:
        return [self._program(pixels[None])["features"][0] for pixels in batch]
