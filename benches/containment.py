"""Containment queries: HasseDB beside the research engines and igraph, on one thread.

DATA holds NAME.txt.gz for each collection, and queries/SET.txt with queries/SET.answers.csv for
each query set. Every answer is checked: a wrong one from HasseDB makes the exit status 1, and a
wrong one from a peer is noted. Tables go to standard output, progress to standard error.

What each timer covers
  HasseDB  A statement, from its text to its last row, by --timer. Each query is a statement of
           its own. A process warms up on one half of the set and is timed on the other, so it has
           never seen the query. Then that half is asked again. Import and the new-process figure
           are wall time, process start included.
  CFQL     Its "Processing Time": filtering and verification, summed over the data graphs from
           microsecond clock readings. Preparing the query is left out.
  VEQ      Its "Processing Time": the same two phases, from nanosecond readings. Preparing the
           query, and its summaries of the data graphs, are left out.
  RI       Its "matching time": the search, summed over the data graphs from microsecond
           readings, each graph freshly read and so in cache. Ordering the query is left out.
  igraph   The calls of its VF2, one for each data graph, on graphs built beforehand. A call
           includes igraph's own conversion of the lists of labels.
  GRAPES   Its own figures for indexing AIDS. Its total, like an import, reads and saves files.
  No query time includes loading or process start. CFQL and RI print counts but no ids.

What each peer must be (all optimised; none is part of this project)
  --cfql       SubgraphQuery, of RapidsAtHKUST/SubgraphContainment.
  --veq        VEQ_S, of SNUCSE-CTA/VEQ.
  --veq-match  VEQ_M_100k, of the same, for hprd, where no count comes near its cap.
  --ri         ri36, of InfOmics/RI, without PRINT_MATCHES and with FIRST_MATCH_ONLY defined
               before any header.
  --ri-count   ri36 with neither, for hprd.
  --grapes     grapes, of InfOmics/GRAPES.

Slow peers
  A timeout counts as the limit. A peer whose total already exceeds another's cannot have the best
  mean, so its remaining queries get a shorter limit, still well above the best median; once it
  cannot have the best median either, or has spent its budget, it is stopped. Queries that were
  not run, or crashed, count as zero. Such figures are marked as lower bounds, and can only favour
  the peer. Every timer reads the wall clock, so run this on an idle machine.
"""

import argparse
import dataclasses
import importlib.util
import json
import shutil
import sys
import tempfile
from pathlib import Path

from ours import Hasse, HasseError
from peers import Cfql, Igraph, Peer, PeerError, Ri, Veq, grapes_index
from race import Limits, race
from report import markdown
from results import Join, Results, SetResult
from workload import Collection, QuerySet

SETS = {
    "aids": ["aids-4", "aids-8", "aids-16", "aids-32"],
    "pdbs": ["pdbs-8", "pdbs-16", "pdbs-32", "pdbs-64"],
    "pcm": ["pcm-8", "pcm-16", "pcm-32", "pcm-64"],
    "imdb": ["imdb-64"],
    "ppi": ["ppi-8", "ppi-16", "ppi-32", "ppi-64"],
    "hprd": ["hprd"],
}
JOIN_SETS = ["aids-8", "pcm-32"]


def main() -> int:
    options = parse_arguments()
    results = Results(options.timeout)
    failures = []
    try:
        for name, sets in SETS.items():
            if chosen := [query_set for query_set in sets if query_set in options.sets]:
                measure_collection(name, chosen, options, results)
    except (HasseError, OSError) as error:
        failures.append(str(error))

    # What was measured before a failure is still worth seeing.
    print(markdown(results), end="")
    if options.json:
        options.json.write_text(json.dumps(dataclasses.asdict(results)) + "\n")

    for result in results.sets:
        if result.ours.wrong:
            failures.append(f"{result.name}: wrong answers to queries {result.ours.wrong}")
    for failure in failures:
        log(f"error: {failure}")
    return 1 if failures else 0


def measure_collection(
    name: str, sets: list[str], options: argparse.Namespace, results: Results
) -> None:
    with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
        collection = Collection(name, options.data / f"{name}.txt.gz", Path(scratch))
        hasse = Hasse(options.hasse, collection, options.timeout)

        log(f"{name}: importing")
        if name == "aids":
            results.aids_import = hasse.measure_import()
            measure_grapes(collection, options.grapes, results)
        else:
            hasse.import_collection()

        for query_set in sets:
            path = options.data / "queries" / f"{query_set}.txt"
            measure_set(QuerySet(query_set, path, collection), hasse, options, results)


def measure_grapes(collection: Collection, program: Path | None, results: Results) -> None:
    if program is None:
        return
    try:
        results.grapes = grapes_index(program, collection.gfu)
    except PeerError as error:
        log(f"warning: {error}")


def measure_set(
    queries: QuerySet, hasse: Hasse, options: argparse.Namespace, results: Results
) -> None:
    hasse.import_queries(queries)
    ours = hasse.measure_queries(queries)
    result = SetResult(queries.name, ours)
    results.sets.append(result)
    log(f"{queries.name}: median {ours.median_ms:.3f} ms, {len(ours.wrong)} wrong answers")

    if not queries.counts_embeddings:
        result.removed_by_pruning = {
            pruning: hasse.removed_share(queries, pruning, skip=ours.timeouts)
            for pruning in ("auto", "full")
        }
    result.cold = hasse.cold_times(queries, skip=ours.timeouts)
    if queries.name in JOIN_SETS:
        one, two = hasse.join_ms(queries, threads=1), hasse.join_ms(queries, threads=2)
        results.joins.append(Join(queries.name, one, two))

    result.peers = race(peers_for(queries, options), Limits(options.timeout, options.budget))


def peers_for(queries: QuerySet, options: argparse.Namespace) -> list[Peer]:
    """The likeliest winner comes first, since its times decide how soon the others may stop."""
    programs: list[tuple[type[Veq | Cfql | Ri], Path | None]]
    if queries.counts_embeddings:
        programs = [(Veq, options.veq_match), (Ri, options.ri_count)]
    elif queries.collection.name in ("imdb", "ppi"):
        programs = [(Veq, options.veq), (Cfql, options.cfql), (Ri, options.ri)]
    else:
        programs = [(Cfql, options.cfql), (Veq, options.veq), (Ri, options.ri)]

    peers: list[Peer] = [peer(queries, program) for peer, program in programs if program]
    return [*peers, Igraph(queries)] if options.igraph else peers


def parse_arguments() -> argparse.Namespace:
    every_set = [name for sets in SETS.values() for name in sets]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--hasse", type=executable, required=True, metavar="PATH", help="a release build")
    add("--data", type=Path, required=True, help="the folder of collections and queries")
    for peer in ("cfql", "veq", "veq-match", "ri", "ri-count", "grapes"):
        add(f"--{peer}", type=executable, metavar="PATH")
    add("--igraph", action="store_true", help="also run python-igraph")
    add("--sets", type=lambda text: text.split(","), default=every_set, help="aids-4,hprd,...")
    add("--timeout", type=float, default=5, metavar="S", help="for a query (default: 5)")
    add("--budget", type=float, default=90, metavar="S", help="for a peer on a set (default: 90)")
    add("--json", type=Path, metavar="FILE", help="write every query's time and answer here")

    options = parser.parse_args()
    if unknown := [name for name in options.sets if name not in every_set]:
        parser.error(f"no query set {unknown[0]}; choose from {', '.join(every_set)}")
    if options.igraph and importlib.util.find_spec("igraph") is None:
        parser.error("--igraph needs the Python package igraph")
    return options


def executable(text: str) -> Path:
    found = shutil.which(text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(found).absolute()


def log(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
