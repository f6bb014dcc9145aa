"""From a table of classes to their names and semantics."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_keras.data.encoders.presets import lasting_name
from gzsl_keras.data.encoders.text_encoder import encode_texts
from gzsl_keras.data.names import listing, name_key
from gzsl_keras.data.readers import limits
from gzsl_keras.data.readers.file_errors import check_size
from gzsl_keras.data.readers.table import Table
from gzsl_keras.data.readers.table_files import read_table
from gzsl_keras.data.readers.table_numbers import matching_columns, read_numbers, value_columns
from gzsl_keras.data.task import check_classes
from gzsl_keras.errors import InputError

logger = logging.getLogger(__name__)

NAME, DESCRIPTION = "name", "description"


@dataclass(frozen=True)
class Recipe:
    """How a row becomes semantics: scaled attributes, then the description's vector.

    As a dictionary, this is `Origin.class_table`.

    Attributes:
        attributes: The attribute columns' names.
        centres: Subtracted from each attribute.
        scales: Then multiplied with it.
        text_encoder: Its name or folder, if descriptions are used.
    """

    attributes: list[str]
    centres: list[float]
    scales: list[float]
    text_encoder: str | None

    def apply(self, attributes: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """Joins attributes [classes, attributes] and text vectors [classes, width or 0]."""
        return np.hstack([(attributes - self.centres) * self.scales, texts]).astype(np.float32)


def read_classes(path: Path) -> tuple[tuple[str, ...], Table]:
    """The class names, in order, and the table. No encoder is loaded yet."""
    table = read_table(path, [NAME])
    check_size(path, len(table), limits.MAX_CLASSES, "classes")
    names = table.texts(NAME)
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if (first := rows.setdefault(name_key(name), row)) != row:
            cause = f"the class {name!r} is already in row {table.row_numbers[first]}"
            raise table.cell_error(row, NAME, cause)
    return tuple(names), table


def fit_semantics(table: Table, text_encoder: str) -> tuple[np.ndarray, dict[str, Any]]:
    """Returns float32 semantics [classes, width], and the recipe for further classes."""
    columns = value_columns(table, {NAME, DESCRIPTION})
    encoder = lasting_name(text_encoder) if table.find(DESCRIPTION) else None
    if not columns and encoder is None:
        raise InputError(f"{table.path}: needs a 'description' column, or numeric or yes/no ones")
    used = [f"{len(columns)} attributes ({listing(columns, most=20)})"] if columns else []
    used += [f"the {DESCRIPTION} column, through {encoder}"] if encoder else []
    logger.info("%s: %d classes, described by %s", table.path, len(table), " and ".join(used))

    attributes = read_numbers(table, columns, np.float64)
    texts = _text_vectors(table, encoder)
    centres = attributes.mean(axis=0)
    recipe = Recipe(columns, centres.tolist(), _scales(attributes, texts).tolist(), encoder)
    return _checked(table, recipe.apply(attributes, texts)), asdict(recipe)


def read_new_classes(
    path: Path, class_table: dict[str, Any] | None
) -> tuple[tuple[str, ...], np.ndarray]:
    """Names and float32 semantics [classes, width] of further classes for a trained model.

    Args:
        path: A table with the columns of the one that the model was trained with.
        class_table: The model's `Origin.class_table`. With None, the numeric columns are the
            semantics as they stand.
    """
    names, table = read_classes(path)
    if class_table is None:
        columns = value_columns(table, {NAME})
        if not columns:
            raise InputError(f"{path}: this model needs the semantics as numeric columns")
        return names, _checked(table, read_numbers(table, columns))
    recipe = Recipe(**class_table)
    reserved = {NAME, DESCRIPTION} if recipe.text_encoder else {NAME}
    columns = matching_columns(table, recipe.attributes, reserved)
    attributes = read_numbers(table, columns, np.float64)
    texts = _text_vectors(table, recipe.text_encoder)
    return names, _checked(table, recipe.apply(attributes, texts))


def _text_vectors(table: Table, encoder: str | None) -> np.ndarray:
    if encoder is None:
        return np.empty((len(table), 0))
    return encode_texts(table.texts(DESCRIPTION), encoder)


def _scales(attributes: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Gives every attribute the same range, and all together the variance of the texts, or 1."""
    # The range, as the standard deviation would inflate a yes/no attribute that few classes have.
    ranges = np.ptp(attributes, axis=0)
    # A constant attribute stays, because a class added later may differ in it.
    ranges = np.where(ranges > 0, ranges, np.maximum(np.abs(attributes[0]), 1))
    variance = (attributes / ranges).var(axis=0).sum()
    text_variance = texts.astype(np.float64).var(axis=0).sum()
    # Where all rows are equal, rounding leaves a variance just above zero.
    variance, text_variance = (v if v > 1e-12 else 1.0 for v in (variance, text_variance))
    return np.sqrt(text_variance / variance) / ranges


def _checked(table: Table, semantics: np.ndarray) -> np.ndarray:
    try:
        check_classes(table.texts(NAME), semantics)
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from None
    return semantics
