"""The exceptions that HasseDB raises, and its one warning."""


class Error(Exception):
    """Any failure. `line` and `column` count from 1, if a place in a statement is at fault."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line, self.column = line, column


class ParseError(Error):
    """The text is not a statement."""


class QueryError(Error):
    """A statement names something that does not exist, or asks for what makes no sense."""


class DataError(Error, ValueError):
    """A value or graph has the wrong type, range or shape."""


class LimitError(Error):
    """A stated limit was passed."""


class FileError(Error):
    """A file could not be imported or exported."""


class StorageError(Error):
    """The database could not be opened, read or written."""


class LockedError(StorageError):
    """Another writer did not end its transaction in time."""


class OutdatedError(StorageError):
    """The database is of an earlier format, and must be opened for writing once."""


class DamagedError(StorageError):
    """The stored data is damaged."""


class ShardLostError(StorageError):
    """A shard is gone, or no worker can reach it."""


class CancelledError(Error):
    """`Connection.interrupt` or `close` stopped the statement."""


class TimedOutError(Error):
    """The statement ran out of time."""


class ClosedError(Error):
    """The connection is closed, or belongs to the process that this one was forked from."""


class Note(UserWarning):
    """Something was merged, missed, rejected or left out."""
