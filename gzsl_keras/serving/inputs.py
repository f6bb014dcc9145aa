"""From whatever a user hands to a model, to rows of features, a few at a time."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gzsl_keras.data.readers.example_table import (
    FEATURE_SUFFIXES,
    is_feature_file,
    read_feature_chunks,
)
from gzsl_keras.data.readers.table_files import is_frame
from gzsl_keras.data.rows import CHUNK_ROWS
from gzsl_keras.errors import InputError
from gzsl_keras.serving.lite_encoder import LiteEncoder
from gzsl_keras.serving.photographs import (
    OnFailure,
    encode_photographs,
    is_picture,
    photographs_in,
    printable,
)
from gzsl_keras.storage.model_parts import ModelParts

# Of a chunk of features. It bounds what a very wide sparse matrix is unpacked to.
CHUNK_VALUES = 8_000_000


class Chunk(NamedTuple):
    """Each row's name, and finite float32 features [rows, the model's width]."""

    names: list[str]
    features: np.ndarray


def refuse(error: InputError) -> None:
    raise error


def input_chunks(model: ModelParts, inputs: Any, on_failure: OnFailure = refuse) -> Iterator[Chunk]:
    """Yields the features that `model` takes. Feature files come first, and then photographs.

    Args:
        model: Gives the width, the columns' names and the backbone.
        inputs: Features, as an array, a sparse matrix or a data frame. Or photographs, as bytes,
            PIL images or arrays of pixels, and paths of photographs, folders and feature files:
            one or several.
        on_failure: Gets the error of each file or picture that cannot be read. If it returns,
            the others go on.
    """
    if _is_file_or_picture(inputs):
        inputs = [inputs]
    elif hasattr(inputs, "to_frame") and not hasattr(inputs, "columns"):
        inputs = _from_series(inputs)
    elif isinstance(inputs, Iterator | set):
        inputs = list(inputs)
    if isinstance(inputs, list | tuple | np.ndarray) and _begins_with_file_or_picture(inputs):
        yield from _from_files(model, inputs, on_failure)
    elif is_frame(inputs):
        for numbers, features in _from_table(model, inputs, "the input"):
            yield Chunk(list(map(str, numbers - 1)), features)
    else:
        yield from _from_array(inputs, model.result.data.width)


def _is_file_or_picture(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) or is_picture(value)


def _begins_with_file_or_picture(inputs: Any) -> bool:
    return getattr(inputs, "ndim", 1) > 0 and any(map(_is_file_or_picture, inputs[:1]))


def _from_series(series: Any) -> Any:
    """A column of paths or pictures, or one row of a data frame, whose cells go by name."""
    named = all(isinstance(label, str) for label in getattr(series, "index", [None]))
    if named and not all(map(_is_file_or_picture, series)):
        return series.to_frame().T.infer_objects()
    return list(series)


def _from_array(rows: Any, width: int) -> Iterator[Chunk]:
    is_sparse = hasattr(rows, "tocsr")
    try:
        if is_sparse:
            rows = (rows if rows.ndim > 1 else rows.reshape(1, -1)).tocsr()
        elif (rows := np.atleast_2d(np.asarray(rows))).dtype.kind not in "fiub":
            rows = rows.astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"the features must be numbers [rows, width]: {error}") from error
    _check_shape("the input", rows.shape, width)
    size = min(CHUNK_ROWS, max(1, CHUNK_VALUES // width))
    for start in range(0, rows.shape[0], size):
        part = rows[start : start + size]
        with np.errstate(over="ignore"):
            features = np.asarray(part.toarray() if is_sparse else part, np.float32)
        if not (finite := np.isfinite(features).all(axis=1)).all():
            raise InputError(f"the input: row {start + finite.argmin() + 1} holds NaN or infinity")
        yield Chunk(list(map(str, range(start, start + len(features)))), features)


def _from_table(
    model: ModelParts, source: Any, name: str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    data = model.result.data
    for numbers, features in read_feature_chunks(
        source, data.feature_columns, data.width, model.roles
    ):
        _check_shape(name, features.shape, data.width)
        yield numbers, features


def _check_shape(source: str, shape: tuple[int, ...], width: int) -> None:
    if shape[1:] != (width,) or not shape[0]:
        raise InputError(f"{source}: the model takes rows of {width} features, not shape {shape}")


def _from_files(model: ModelParts, inputs: Iterable[Any], on_failure: OnFailure) -> Iterator[Chunk]:
    photographs: list[tuple[str, Any]] = []
    for position, each in enumerate(inputs):
        try:
            if not isinstance(each, str | os.PathLike):
                if not model.result.data.backbone:
                    raise InputError("this model was trained on features: it takes no photographs")
                photographs.append((str(position), each))
            elif not (path := Path(each)).exists():
                raise InputError(f"{path}: there is no such file or folder")
            elif is_feature_file(path):
                source = printable(path)
                for numbers, features in _from_table(model, path, source):
                    yield Chunk([f"{source}:{number}" for number in numbers.tolist()], features)
            elif model.result.data.backbone:
                photographs += photographs_in(path, on_failure)
            else:
                raise InputError(
                    f"{path}: this model was trained on features, "
                    f"so it reads only {', '.join(FEATURE_SUFFIXES)} files"
                )
        except InputError as error:
            on_failure(error)
    if photographs:
        program = model.lite and model.lite.encoder
        encoder = LiteEncoder(program) if program else model.classifier.image_encoder
        if encoder is None:
            raise InputError(
                "this model's backbone is gone with its version: it takes only features"
            )
        yield from map(Chunk._make, encode_photographs(encoder, photographs, on_failure))
