"""The results as Markdown tables, beside the targets."""

import statistics
from dataclasses import dataclass

from results import ColdTime, Results, Run, SetResult


@dataclass(frozen=True)
class Target:
    """How many times faster than the best peer to be, and the share of non-answers to remove."""

    median: float
    mean: float
    removed: float | None = None
    no_more_timeouts: bool = False


# By query set, or else by collection.
TARGETS = {
    "aids-4": Target(median=40, mean=30, removed=0.998),
    "aids-8": Target(median=80, mean=30, removed=0.944),
    "aids-16": Target(median=200, mean=30, removed=0.981),
    "aids-32": Target(median=200, mean=30, removed=0.999),
    "pdbs": Target(median=5, mean=2),
    "pcm": Target(median=5, mean=2),
    "imdb": Target(median=5, mean=2),
    "ppi": Target(median=2, mean=2, no_more_timeouts=True),
    "hprd": Target(median=2, mean=2, no_more_timeouts=True),
}
IMPORT_SPEEDUP = 5
BYTES_PER_GRAPH = 400
TWO_THREAD_SPEEDUP = 1.7


def markdown(results: Results) -> str:
    sets = results.sets
    sections = [
        table(
            f"Time per query, one thread, limit {results.timeout_s:g} s (≥ marks a lower bound)",
            ["set", "engine", "median ms", "mean ms", "timeouts", "notes"],
            [time_row(result.name, run) for result in sets for run in (result.ours, *result.peers)],
        ),
        table(
            "Against the best peer",
            ["set", "measure", "best peer", "HasseDB", "target", "met"],
            [row for result in sets if result.peers for row in comparison_rows(result)],
        ),
        table(
            "In a new process: median ms, and the queries within 3 times their warm time plus 5 ms",
            ["set", "the statement", "the whole process"],
            [new_process_row(result) for result in sets if result.cold],
        ),
        table(
            "Non-answers removed by dominance",
            ["set", "pruning 'auto'", "pruning 'full'", "target for 'full'", "met"],
            [pruning_row(result) for result in sets if result.removed_by_pruning],
        ),
        table(
            "Import and threads",
            ["measure", "value", "target", "met"],
            import_rows(results) + join_rows(results),
        ),
    ]
    return "\n".join(section for section in sections if section)


def time_row(name: str, run: Run) -> list[str]:
    notes = []
    if run.wrong:
        notes.append(f"**wrong answers** to queries {run.wrong}")
    if run.timeouts:
        notes.append(f"timed out on queries {sorted(run.timeouts)}")
    if run.crashes:
        notes.append(f"crashed on queries {list(run.crashes)}, counted as zero")
    if run.cut_short:
        notes.append(f"{len(run.cut_short)} cut short once beaten in mean")
    if again := run.again_ms.values():
        middle, average = figure(statistics.median(again)), figure(statistics.fmean(again))
        notes.append(f"asked again: median {middle}, mean {average}")
    if run.stopped_because:
        notes.append(f"stopped after {len(run.outcomes)} queries: {run.stopped_because}")

    median = bound(run.median_is_exact) + figure(run.median_ms)
    mean = bound(run.is_whole) + figure(run.mean_ms)
    timeouts = bound(run.is_whole) + str(len(run.timeouts))
    return [name, run.engine, median, mean, timeouts, "; ".join(notes)]


def comparison_rows(result: SetResult) -> list[list[str]]:
    target, ours = target_of(result.name), result.ours
    by_median = min(result.peers, key=lambda run: run.median_ms)
    by_mean = min(result.peers, key=lambda run: run.mean_ms)
    median = judge(by_median.median_ms / ours.median_ms, target.median, by_median.median_is_exact)
    mean = judge(by_mean.mean_ms / ours.mean_ms, target.mean, by_mean.is_whole)
    rows = [["median", by_median.engine, *median], ["mean", by_mean.engine, *mean]]

    if target.no_more_timeouts:
        # A peer that was stopped early has had fewer chances to time out.
        finished = [run for run in result.peers if not (run.not_run or run.cut_short)]
        best = min(finished or result.peers, key=lambda run: len(run.timeouts))
        count, allowed = len(ours.timeouts), len(best.timeouts)
        rows.append(["timeouts", best.engine, str(count), f"≤ {allowed}", met(count <= allowed)])

    if ours.wrong:
        rows = [[*row[:-1], "**wrong answers**"] for row in rows]
    return [[result.name, *row] for row in rows]


def judge(ratio: float, target: float, exact: bool) -> list[str]:
    """A lower bound can show that a target is met, but not that it is missed."""
    verdict = met(ratio >= target) if exact or ratio >= target else "**not shown**"
    return [f"{bound(exact)}{figure(ratio)}x", f"{target:g}x", verdict]


def new_process_row(result: SetResult) -> list[str]:
    warm = [result.ours.outcomes[query].ms for query in result.cold]
    return [result.name, *cold_cells(list(result.cold.values()), warm)]


def cold_cells(cold: list[ColdTime], warm_ms: list[float]) -> list[str]:
    """For the statement and for the process, the median time and the share within target."""
    times = zip(*((it.statement_ms, it.process_ms) for it in cold), strict=True)
    verdicts = zip(*map(ColdTime.meets_target, cold, warm_ms), strict=True)
    return [
        f"{figure(statistics.median(column))} ({statistics.fmean(meets):.0%})"
        for column, meets in zip(times, verdicts, strict=True)
    ]


def pruning_row(result: SetResult) -> list[str]:
    auto, full = result.removed_by_pruning["auto"], result.removed_by_pruning["full"]
    target = target_of(result.name).removed
    verdict = [f"{target:.1%}", met(full >= target)] if target else []
    return [result.name, f"{auto:.2%}", f"{full:.2%}", *verdict]


def import_rows(results: Results) -> list[list[str]]:
    ours, grapes = results.aids_import, results.grapes
    if ours is None:
        return []

    rows = [
        ["AIDS import, one thread", f"{figure(ours.one_thread_s)} s"],
        ["AIDS import, two threads", f"{figure(ours.two_threads_s)} s"],
    ]
    if grapes is not None:
        ratio = grapes.total_s / ours.one_thread_s
        verdict = [f"{IMPORT_SPEEDUP}x", met(ratio > IMPORT_SPEEDUP)]
        rows += [
            ["GRAPES, building its index in memory", f"{figure(grapes.build_s)} s"],
            ["GRAPES, reading, building and saving", f"{figure(grapes.total_s)} s"],
            ["AIDS import against the latter, one thread each", f"{figure(ratio)}x", *verdict],
        ]

    size = ours.bytes_per_graph
    verdict = [f"< {BYTES_PER_GRAPH}", met(size < BYTES_PER_GRAPH)]
    return [*rows, ["AIDS, bytes on disk per graph", figure(size), *verdict]]


def join_rows(results: Results) -> list[list[str]]:
    rows = []
    for join in results.joins:
        ratio = join.one_thread_ms / join.two_threads_ms
        value = f"{ratio:.2f}x ({figure(join.one_thread_ms)} to {figure(join.two_threads_ms)} ms)"
        verdict = [f"{TWO_THREAD_SPEEDUP}x", met(ratio >= TWO_THREAD_SPEEDUP)]
        rows.append([f"{join.name} as one join, two threads over one", value, *verdict])
    return rows


def target_of(name: str) -> Target:
    return TARGETS.get(name) or TARGETS[name.partition("-")[0]]


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    """A titled table whose short rows are padded, or nothing when there are no rows."""
    if not rows:
        return ""
    padded = [row + [""] * (len(header) - len(row)) for row in rows]
    lines = [f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *padded)]
    return f"## {title}\n\n{''.join(lines)}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def bound(exact: bool) -> str:
    return "" if exact else "≥ "


def met(condition: bool) -> str:
    return "yes" if condition else "**no**"
