"""What the benchmark measures."""

import statistics
from dataclasses import dataclass, field

from workload import Answer


@dataclass(frozen=True)
class Outcome:
    """One query's time. Without an answer the query was stopped at this limit, or crashed."""

    ms: float
    answer: Answer | None = None


@dataclass
class Run:
    """The outcomes of the first queries of a set, in order.

    Queries that crashed or were not run count as zero, so no figure is ever overstated.
    """

    engine: str
    expected: list[Answer]
    outcomes: list[Outcome] = field(default_factory=list)
    timeouts: list[int] = field(default_factory=list)
    cut_short: list[int] = field(default_factory=list)
    crashes: dict[int, str] = field(default_factory=dict)
    stopped_because: str | None = None
    again_ms: dict[int, float] = field(default_factory=dict)

    @property
    def not_run(self) -> int:
        return len(self.expected) - len(self.outcomes)

    @property
    def median_ms(self) -> float:
        return statistics.median(self._times())

    @property
    def mean_ms(self) -> float:
        return statistics.fmean(self._times())

    @property
    def is_whole(self) -> bool:
        """Whether every query had its full time; if not, the mean is a lower bound."""
        return not (self.not_run or self.crashes or self.cut_short)

    @property
    def median_is_exact(self) -> bool:
        """Cutting a query short does not move the median if it lay above it anyway."""
        middle = statistics.median_high(self._times())
        above = all(self.outcomes[query].ms > middle for query in self.cut_short)
        return above and not (self.not_run or self.crashes)

    @property
    def wrong(self) -> list[int]:
        """The queries whose answer differs from the answers file."""
        return [
            query
            for query, outcome in enumerate(self.outcomes)
            if outcome.answer and not outcome.answer.agrees_with(self.expected[query])
        ]

    def _times(self) -> list[float]:
        return [outcome.ms for outcome in self.outcomes] + [0.0] * self.not_run


@dataclass(frozen=True)
class ColdTime:
    """One query in a new process: its statement alone, and the process from start to exit."""

    statement_ms: float
    process_ms: float

    def meets_target(self, warm_ms: float) -> tuple[bool, bool]:
        limit = 3 * warm_ms + 5
        return self.statement_ms <= limit, self.process_ms <= limit


@dataclass
class SetResult:
    """Everything measured on one query set."""

    name: str
    ours: Run
    peers: list[Run] = field(default_factory=list)
    cold: dict[int, ColdTime] = field(default_factory=dict)
    removed_by_pruning: dict[str, float] = field(default_factory=dict)


@dataclass
class Import:
    """The cost of importing and indexing AIDS."""

    one_thread_s: float
    two_threads_s: float
    bytes_per_graph: float


@dataclass
class GrapesIndex:
    """GRAPES' times on AIDS: building in memory, and the same with reading and saving."""

    build_s: float
    total_s: float


@dataclass
class Join:
    """The time of a whole query set as one statement."""

    name: str
    one_thread_ms: float
    two_threads_ms: float


@dataclass
class Results:
    """Everything measured in one run of the benchmark."""

    timeout_s: float
    sets: list[SetResult] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)
    aids_import: Import | None = None
    grapes: GrapesIndex | None = None
