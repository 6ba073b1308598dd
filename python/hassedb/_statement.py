"""Statements that are parsed once, and run many times."""

from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._convert import named, records
from ._result import Result, announced

Sets = Iterable[Mapping[str, Any]] | object
"""Mappings, or a data frame with a column for each parameter."""


class Statement:
    """One statement of a connection. Each run sees the data as it is then."""

    def __init__(self, connection: _native.Connection, text: str) -> None:
        self._connection, self._prepared = connection, _native.Prepared(text)
        self.text = text

    def execute(self, parameters: Mapping[str, Any] | None = None) -> Result:
        """Run it once."""
        given = None if parameters is None else named(parameters)
        return announced(self._connection.run(self._prepared, given))

    def executemany(self, sets: Sets) -> Result:
        """Run a query for each set of parameters, and make all of its changes or none.

        The result has the rows of all runs in order, and the sum of their counts.
        """
        rows: Any = records(sets) if _native.is_frame(sets) else sets
        return announced(self._connection.run_many(self._prepared, map(named, rows)))

    def __repr__(self) -> str:
        return f"<statement {self.text!r}>"
