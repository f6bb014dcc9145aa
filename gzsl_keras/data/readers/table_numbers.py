"""Which columns of a table hold values, and those values as numbers."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from gzsl_keras.data.names import listing, name_key
from gzsl_keras.data.readers.table import TEXT, Table
from gzsl_keras.errors import InputError

logger = logging.getLogger(__name__)

YES_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
IDENTIFIER = re.compile(
    r"(.*[ _.-])?id|(class|row)?[ _.-]?(id|idx|index|no\.?|nr\.?|#)|row|(class|row)[ _.-]?number"
    r"|file([ _]?(name|path))?|path|url|unnamed: ?\d+|__index_level_\d+__|\(row index\)"
)
# In fewer rows, a real attribute may count 1, 2, 3 by chance.
MIN_ROWS_TO_TELL_COUNTING = 5
STARTS_AS_NUMBER = re.compile(r"\W*\d")
MAY_GROUP_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
FLOAT32_MAX = float(np.finfo(np.float32).max)


def value_columns(table: Table, reserved: Collection[str]) -> list[str]:
    """The columns that are not `reserved`, identifiers or plain text. It logs those it leaves."""
    identifiers, texts, values = [], [], []
    for name in table.names_without(reserved):
        cells = table.columns[name]
        if _is_identifier(name, cells) or _counts_rows(cells):
            identifiers.append(name)
        elif _is_plain_text(cells):
            texts.append(name)
        else:
            values.append(name)
    if identifiers:
        logger.info("%s: not used, as they identify rows: %s", table.path, listing(identifiers))
    if texts:
        logger.warning("%s: not used, as they hold no numbers: %s", table.path, listing(texts))
    return values


def matching_columns(table: Table, wanted: Sequence[str], reserved: Collection[str]) -> list[str]:
    """This table's spelling of each `wanted` column. It warns of other columns of values."""
    if missing := [name for name in wanted if table.find(name) is None]:
        raise InputError(f"{table.path}: lacks columns that training used: {listing(missing)}")
    if extra := value_columns(table, {*reserved, *map(name_key, wanted)}):
        logger.warning("%s: not used, as training did not: %s", table.path, listing(extra))
    return [table.require(name) for name in wanted]


def read_numbers(table: Table, names: Sequence[str], dtype: type = np.float32) -> np.ndarray:
    """Returns finite values [rows, columns]. Yes is 1 and no is 0."""
    decimal_comma = _uses_decimal_comma(table, names)
    numbers: np.ndarray = np.empty((len(table), len(names)), dtype)
    for position, name in enumerate(names):
        cells = table.columns[name]
        values = _parse(cells, decimal_comma) if cells.dtype == TEXT else cells.astype(np.float64)
        if len(bad := np.flatnonzero(~(np.abs(values) <= FLOAT32_MAX))):
            cell = str(cells[bad[0]])
            cause = f"{cell[:40]!r} is not a finite number, yes or no"
            raise table.cell_error(bad[0], name, cause if cell else "the cell is empty")
        numbers[:, position] = values
    return numbers


def _is_identifier(name: str, cells: np.ndarray) -> bool:
    if name_key(name) == "no":  # A row number, or a gas sensor's nitric oxide.
        return bool(np.strings.isdigit(cells.astype(TEXT)).all())
    return IDENTIFIER.fullmatch(name_key(name)) is not None


def _counts_rows(cells: np.ndarray) -> bool:
    if len(cells) < MIN_ROWS_TO_TELL_COUNTING or str(cells[0]) not in ("0", "1"):
        return False
    return np.array_equal(cells.astype(TEXT), (np.arange(len(cells)) + int(cells[0])).astype(TEXT))


def _is_plain_text(cells: np.ndarray) -> bool:
    """One number is enough to make the other cells errors, rather than lose the column."""
    return cells.dtype == TEXT and not any(
        STARTS_AS_NUMBER.match(cell) or cell.lower() in YES_NO for cell in cells
    )


def _uses_decimal_comma(table: Table, names: Sequence[str]) -> bool:
    """Decided once for the table. It raises where a mark could also be grouping thousands."""
    comma, point = (next(_cells_with(mark, table, names), None) for mark in ",.")
    if comma and point:
        row, column, cell = comma
        other = (
            "a point" if point == comma else f"row {table.row_numbers[point[0]]} has {point[2]!r}"
        )
        advice = "use one decimal mark and no thousands separator"
        raise table.cell_error(row, column, f"{cell!r} has a comma and {other}; {advice}")
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    usual, unusual, first = (",", ".", point) if table.delimiter == ";" else (".", ",", comma)
    marked = _cells_with(unusual, table, names)
    if first and all(MAY_GROUP_THOUSANDS.fullmatch(cell) for _, _, cell in marked):
        row, column, cell = first
        choices = f"{cell.replace(unusual, '')} or {cell.replace(unusual, usual)}"
        raise table.cell_error(row, column, f"{cell!r} is ambiguous; write {choices}")
    return comma is not None


def _cells_with(mark: str, table: Table, names: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yields the row, column and text of each number that holds `mark`."""
    for name in names:
        cells = table.columns[name]
        if cells.dtype == TEXT:
            for row in np.flatnonzero(np.strings.find(cells, mark) >= 0).tolist():
                if STARTS_AS_NUMBER.match(cells[row]):
                    yield row, name, cells[row]


def _parse(cells: np.ndarray, decimal_comma: bool) -> np.ndarray:
    """float64 [rows], with NaN for what is no number."""
    if decimal_comma:
        cells = np.strings.replace(cells, ",", ".")
    try:
        return cells.astype(np.float64)
    except ValueError:
        return np.array([_parse_cell(cell) for cell in cells], np.float64)


def _parse_cell(cell: str) -> float:
    try:
        return float(cell.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return YES_NO.get(cell.lower(), np.nan)
