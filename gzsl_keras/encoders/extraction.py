"""Running files through a network: the next batch is decoded while this one is encoded."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_keras.encoders.pillow_decoding import decode_pixels
from gzsl_keras.errors import InputError

BATCH_IMAGES = 16
# Each file being decoded is held at its full size.
PARALLEL_DECODES = 4


def extract(
    network: Callable[[np.ndarray], Any],
    size: int,
    paths: Iterable[str | Path],
    read: Callable[[Path], bytes],
) -> Iterator[list[np.ndarray | InputError]]:
    """Yields, a batch at a time, each file's features or what is wrong with the file.

    Args:
        network: From pixels [batch, size, size, 3] to features [batch, width].
        size: The side that images are resized to.
        paths: Are taken two batches ahead at most.
        read: Gives a file's contents.
    """
    waiting = iter(paths)

    def pixels_of(path: str | Path) -> np.ndarray | InputError:
        try:
            contents = read(Path(path))
        except InputError as error:
            return error
        try:
            return decode_pixels(contents, size)
        except InputError as error:
            return InputError(f"{path}: {error}")

    with ThreadPoolExecutor(PARALLEL_DECODES) as pool:

        def start_batch() -> list[Future]:
            return [pool.submit(pixels_of, path) for path in islice(waiting, BATCH_IMAGES)]

        following = start_batch()
        while batch := [future.result() for future in following]:
            following = start_batch()
            images = [each for each in batch if not isinstance(each, InputError)]
            rows = iter(np.asarray(network(np.stack(images))) if images else [])
            yield [each if isinstance(each, InputError) else next(rows) for each in batch]
