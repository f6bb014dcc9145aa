"""A table's columns, with what an error needs to point at one cell."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gzsl_keras.data.names import clean_text, name_key
from gzsl_keras.errors import InputError

TEXT = np.dtypes.StringDType()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, found by any spelling of their name.

    Attributes:
        path: The file.
        columns: By name, in the file's order. Cells are `TEXT` unless the format has numbers.
        row_numbers: [rows], as a spreadsheet shows them.
        delimiter: What separated the cells, if the file is text.
    """

    path: Path
    columns: dict[str, np.ndarray]
    row_numbers: np.ndarray
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def _names_by_key(self) -> dict[str, str]:
        return {name_key(name): name for name in self.columns}

    def find(self, name: str) -> str | None:
        """The column's name as this file spells it."""
        return self._names_by_key.get(name_key(name))

    def require(self, name: str) -> str:
        """Like `find`, for a column that must be there."""
        if (found := self.find(name)) is None:
            raise InputError(f"{self.path}: there is no column {name!r}")
        return found

    def names_without(self, reserved: Collection[str]) -> list[str]:
        """The columns' names, except those whose `name_key` is reserved."""
        return [name for name in self.columns if name_key(name) not in reserved]

    def texts(self, name: str) -> list[str]:
        """A column's cells as text. None may be empty."""
        column = self.require(name)
        texts = [clean_text(cell) for cell in self.columns[column].astype(TEXT).tolist()]
        if "" in texts:
            raise self.cell_error(texts.index(""), column, "the cell is empty")
        return texts

    def cell_error(self, row: int, column: str, cause: str) -> InputError:
        """An error about one cell. `row` counts the table's rows from 0."""
        return InputError(f"{self.path}, row {self.row_numbers[row]}, column {column!r}: {cause}")
