"""One server under load for a long time: its memory, its claims once its log is long, and a rebuild of that log."""

import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import product

from tests.bench.load import CONNECTIONS_MAX as MANY
from tests.bench.load import megabytes
from tests.bench.nodes import Passdown
from tests.bench.report import Target, figure, progress, ratios, spread, table
from tests.support.postgres import Cluster
from tests.support.servers import clean_environment

_SAMPLES = 20
FLAT = 1.05  # The most that memory may grow after the first tenth of the time.


def run(folder, rounds, seconds, minutes, events, on_postgres):
    """Print the figures, and return the targets."""
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(durable=True)) if on_postgres else None

        def new(name):
            return Passdown(folder / name, cluster and cluster.new_database())

        long = stack.enter_context(new("long"))
        granted, memory = long.acknowledged["lease.granted"], []
        while len(memory) < _SAMPLES or len(granted) < events:
            long.measure("claim", MANY, minutes * 60 / _SAMPLES)
            memory.append(megabytes(long.processes[0]))
            progress(f"Long log: {len(granted):,} events, {memory[-1]:.0f} MB")
        size, results = len(granted), defaultdict(list)
        for number in range(rounds):
            with new(f"empty-{number}") as empty:
                empty.measure("claim", MANY, seconds / 4)
                turns = ("long", long), ("empty", empty)
                for load, (log, system) in product(("claim", "claim_in_order"), turns[:: -1 if number % 2 else 1]):
                    results[load, log].append(system.measure(load, MANY, seconds))
                empty.verify()
        long.verify()
        progress("Long log: rebuilding")
        rebuilt = len(granted) / _seconds_to_rebuild(long)

    name = "PostgreSQL" if on_postgres else "SQLite"
    on_long, on_empty = results["claim", "long"], results["claim", "empty"]
    in_order = ratios(results["claim_in_order", "long"], results["claim_in_order", "empty"])
    early, live = memory[_SAMPLES // 10 - 1], statistics.median(each.rate for each in on_empty)
    rows = [
        (f"MB after {minutes / 10:g} min, and the most after that", f"{figure(early)}, {figure(max(memory))}"),
        ("claims a second on an empty log", spread(each.rate for each in on_empty)),
        (f"claims a second after {size:,} events", spread(each.rate for each in on_long)),
        ("99th percentile of those, in ms", spread(each.p99_ms for each in on_long)),
        ("with names in order, claims on the long log against the empty one", spread(in_order)),
        (f"events a second in a rebuild of {len(granted):,}", figure(rebuilt)),
    ]
    table(f"A long log on {name}, after {len(memory) / _SAMPLES * minutes:g} minutes of claims", ("", name), rows)
    return [
        Target(f"claims on a long log against an empty one: {name}", ratios(on_long, on_empty), 0.8),
        Target(f"rebuild against claims on an empty log: {name}", [rebuilt / live], 5),
        Target(f"memory late in the load against early: {name}", [max(memory) / early], most=FLAT),
    ]


def _seconds_to_rebuild(system):
    environment = clean_environment(home=system.home, database_url=system.database_url)
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "passdown", "rebuild"], env=environment, check=True, capture_output=True)
    return time.perf_counter() - began
