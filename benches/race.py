"""Runs the peers on a query set, each only for as long as it could still be the best."""

import math
import time
from contextlib import closing
from dataclasses import dataclass

from peers import Peer, PeerError
from results import Outcome, Run

# Once only a peer's median is in question, a query need only show which side of the best
# median it falls on. It gets this many times that median, and no less than the floor.
SHORT_LIMIT_FACTOR = 4
SHORT_LIMIT_FLOOR_S = 0.1


@dataclass(frozen=True)
class Limits:
    """Seconds allowed for one query, and for one peer on one set (loading included)."""

    query_s: float
    set_s: float


def race(peers: list[Peer], limits: Limits) -> list[Run]:
    """Run the peers in turn. The earlier ones set the times that the later ones must beat."""
    runs: list[Run] = []
    for peer in peers:
        with closing(peer):
            runs.append(run_peer(peer, limits, runs))
    return runs


def run_peer(peer: Peer, limits: Limits, earlier: list[Run]) -> Run:
    rivals = [run for run in earlier if not run.not_run and not run.wrong]
    best_median = min((run.median_ms for run in rivals), default=math.inf)
    best_mean = min((run.mean_ms for run in rivals), default=math.inf)
    short_limit_s = max(SHORT_LIMIT_FACTOR * best_median / 1000, SHORT_LIMIT_FLOOR_S)

    run = Run(peer.name, peer.queries.answers)
    deadline = time.monotonic() + limits.set_s
    while run.not_run and run.stopped_because is None:
        lost_mean = run.mean_ms > best_mean
        if lost_mean and run.median_ms > best_median:
            run.stopped_because = "beaten in median and mean"
        elif time.monotonic() > deadline:
            run.stopped_because = "budget spent"
        else:
            limit_s = min(short_limit_s, limits.query_s) if lost_mean else limits.query_s
            ask_next(peer, run, limit_s, limits.query_s)
    return run


def ask_next(peer: Peer, run: Run, limit_s: float, timeout_s: float) -> None:
    query = len(run.outcomes)
    try:
        outcome = peer.answer(query, limit_s)
    except PeerError as error:
        run.crashes[query] = str(error)
        run.outcomes.append(Outcome(0.0))
        return

    if outcome is None and limit_s < timeout_s:
        run.cut_short.append(query)
        outcome = Outcome(1000 * limit_s)
    elif outcome is None or outcome.ms > 1000 * timeout_s:
        run.timeouts.append(query)
        outcome = Outcome(1000 * timeout_s)
    run.outcomes.append(outcome)
