"""Reads the declaration of a procedure off a Python function."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .errors import QueryError


class Declaration:
    """What the database needs to know of a procedure, and the way to call it."""

    def __init__(
        self, name: str, function: Callable[..., Any], yields: Sequence[str] | None
    ) -> None:
        import inspect

        declared = inspect.signature(function).parameters.values()
        if any(it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD) for it in declared):
            raise QueryError(f"`{name}` must name each of its arguments")
        self.name = name
        self.help = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        self.parameters = [
            (it.name, [] if it.default is it.empty else [it.default]) for it in declared
        ]
        self.columns = (
            ["value"] if yields is None else [yields] if isinstance(yields, str) else list(yields)
        )
        self._function, self._has_rows = function, yields is not None
        self._keywords = [it.name for it in declared if it.kind == it.KEYWORD_ONLY]

    def rows(self, *arguments: Any) -> Iterable[Iterable[Any]]:
        split = len(arguments) - len(self._keywords)
        keywords = dict(zip(self._keywords, arguments[split:], strict=True))
        returned = self._function(*arguments[:split], **keywords)
        if not self._has_rows:
            return [(returned,)]
        return (
            row if isinstance(row, tuple) or len(self.columns) > 1 else (row,) for row in returned
        )
