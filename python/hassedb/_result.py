"""The rows of a statement, in each form that Python may want them."""

import warnings
from collections.abc import Iterator
from typing import Any

from ._convert import library
from ._native import Rows
from .errors import DataError, Note, QueryError

_BATCH_ROWS = 4096


def announced(rows: Rows) -> "Result":
    """The result, after a warning for each of its notes."""
    for message in rows.messages:
        if message.startswith(("note: ", "hint: ")):
            warnings.warn(message.partition(": ")[2], Note, stacklevel=3)
    return Result(rows)


class Result:
    """A whole result. It outlives its connection, and can be read any number of times."""

    __slots__ = ("_fetched", "_rows")

    def __init__(self, rows: Rows) -> None:
        self._rows, self._fetched = rows, 0

    @property
    def columns(self) -> list[str]:
        return self._rows.columns

    @property
    def messages(self) -> list[str]:
        """The summaries of writes, and whatever was merged, missed or left out."""
        return self._rows.messages

    @property
    def count(self) -> int:
        """The graphs that the last statement imported, inserted or deleted, or the values set."""
        return self._rows.count

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(self), _BATCH_ROWS):
            yield from self._rows.tuples(start, _BATCH_ROWS)

    def fetchall(self) -> list[tuple[Any, ...]]:
        """Every row."""
        return self._rows.tuples(0, len(self._rows))

    def fetchone(self) -> tuple[Any, ...] | None:
        """The first row that this method has not returned yet."""
        self._fetched += 1
        return next(iter(self._rows.tuples(self._fetched - 1, 1)), None)

    def scalar(self) -> Any:
        """The only value."""
        if (shape := (len(self), len(self.columns))) != (1, 1):
            raise DataError("expected one value, but got {} rows of {} columns".format(*shape))
        return self._rows.column(0)[0]

    def column(self, which: str | int = 0) -> list[Any]:
        """The values of the column with a name or position."""
        names = self.columns
        if which not in (names if isinstance(which, str) else range(-len(names), len(names))):
            raise QueryError(f"there is no column {which!r} among {names}")
        return self._rows.column(
            names.index(which) if isinstance(which, str) else which % len(names)
        )

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.arrow_stream()

    def to_arrow(self) -> Any:
        """A PyArrow table. A molecule is its SMILES; any other graph, node or edge is text."""
        return library("pyarrow").RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self) -> Any:
        """A data frame. A molecule is its SMILES, and integers and booleans keep their type beside
        nulls."""
        pandas, arrow, table = library("pandas"), library("pyarrow"), self.to_arrow()
        nullable = {arrow.int64(): pandas.Int64Dtype(), arrow.bool_(): pandas.BooleanDtype()}
        columns = {
            position: column.to_pandas(
                types_mapper=nullable.get if column.null_count else None, integer_object_nulls=True
            )
            for position, column in enumerate(table.columns)
        }
        for position in self._rows.graph_columns():
            columns[position] = pandas.Series(self._rows.column(position), dtype=object)
        return pandas.DataFrame(columns, copy=False).set_axis(self.columns, axis="columns")

    def to_numpy(self) -> Any:
        """A matrix with a row for each row. If all are numbers, vectors and lists are spread over
        its columns and null is NaN. It holds objects if there is anything else, or if a float would
        round an integer."""
        if (matrix := self._rows.matrix()) is not None:
            return matrix
        cells = library("numpy").fromiter((cell for row in self for cell in row), dtype=object)
        return cells.reshape(len(self), len(self.columns))

    def __repr__(self) -> str:
        from ._display import as_text

        return as_text(self._rows)

    def _repr_html_(self) -> str:
        from ._display import as_html

        return as_html(self._rows)
