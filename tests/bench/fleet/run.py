"""A fleet against an ideal scheduler. It exits with 1 on a miss. docs/performance.md gives the method."""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tests.bench.fleet.agents import Fleet
from tests.bench.fleet.checks import violations
from tests.bench.fleet.graph import backlog
from tests.bench.fleet.ideal import critical_seconds, ideal_seconds, work_seconds
from tests.bench.load import CONNECTIONS_MAX
from tests.bench.report import Target, figure, progress, spread, table
from tests.bench.run import positive
from tests.support import postgres

TARGET = 1.1
SETUPS = {"sqlite": "SQLite", "postgres": "PostgreSQL, two nodes"}

_GRACE_SECONDS = 60


class Outcome(NamedTuple):
    """`nodes_cpu` and `agents_cpu` are in seconds."""

    seconds: float
    ideal: float
    nodes_cpu: float
    agents_cpu: float
    lost: int
    violations: list


def options(arguments):
    parser = argparse.ArgumentParser(
        "tests.bench.fleet", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--on", choices=SETUPS, nargs="+", default=list(SETUPS), help="the databases")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="each gives a backlog")
    parser.add_argument("--agents", type=positive(int), default=CONNECTIONS_MAX, help="how many work at once")
    parser.add_argument("--pieces", type=positive(int), default=2000, help="the size of a backlog")
    parser.add_argument("--seconds", type=positive(float), default=1, help="the mean length of a piece")
    parser.add_argument("--lease", type=positive(float), default=2, help="the seconds that a lease lasts")
    chosen = parser.parse_args(arguments)
    if chosen.agents > CONNECTIONS_MAX:
        parser.error(f"there can be {CONNECTIONS_MAX} agents at most")
    if "postgres" in chosen.on and not postgres.programs():
        parser.error("PostgreSQL's server programs were not found. On Debian: apt install postgresql")
    return chosen


def measure(fleet, pieces, agents, lease_seconds):
    ideal = ideal_seconds(pieces, agents, lease_seconds)
    fleet.plan(pieces)
    nodes_before, agents_before = fleet.cpu_seconds(), time.process_time()
    seconds = fleet.finish(agents, lease_seconds, seconds_max=2 * ideal + _GRACE_SECONDS)
    used = fleet.cpu_seconds() - nodes_before, time.process_time() - agents_before
    return Outcome(seconds, ideal, *used, fleet.lost, violations(pieces, fleet.turns, fleet.logged()))


def describe(backlogs, agents, lease_seconds):
    def row(seed, pieces):
        seconds = (
            work_seconds(pieces) / agents,
            critical_seconds(pieces, lease_seconds),
            ideal_seconds(pieces, agents, lease_seconds),
            ideal_seconds(pieces, agents, lease_seconds=0),
        )
        dependencies, parents = sum(len(each.after) for each in pieces), {each.parent for each in pieces} - {None}
        return seed, dependencies, len(parents), sum(len(each.vanishes) for each in pieces), *map(figure, seconds)

    counts = "seed", "dependencies", "parents", "holders who vanish"
    seconds = "work for each agent, s", "critical path, s", "ideal, s", "ideal if told of a crash at once, s"
    table("Backlogs", (*counts, *seconds), [row(*each) for each in backlogs.items()])


def report(outcomes, pieces):
    """Print the figures, and say whether all is well. A lost lease means that some work was done again."""
    targets, rows, wrong = [], [], []
    for setup, runs in outcomes.items():
        targets.append(Target(SETUPS[setup], [run.seconds / run.ideal for run in runs], most=TARGET))
        cpu = [[getattr(run, whose) * 1000 / pieces for run in runs] for whose in ("nodes_cpu", "agents_cpu")]
        counts = sum(run.lost for run in runs), sum(len(run.violations) for run in runs)
        rows.append((SETUPS[setup], spread(run.seconds for run in runs), *map(spread, cpu), *counts))
        wrong += [f"{SETUPS[setup]}: {each}" for run in runs for each in run.violations]
    cpu_headings = "nodes' CPU for a piece, ms", "agents' CPU for a piece, ms"
    table("Runs", ("database", "seconds", *cpu_headings, "leases lost at work", "done twice or early"), rows)
    table("Time against the ideal", ("database", "median (lowest to highest)", "target", ""), [t.row for t in targets])
    print(*wrong, sep="\n")
    lost = any(run.lost for runs in outcomes.values() for run in runs)
    return all(target.met for target in targets) and not wrong and not lost


def main(arguments=None):
    chosen = options(arguments)
    backlogs = {seed: backlog(chosen.pieces, seed, chosen.seconds) for seed in chosen.seeds}
    print(f"{chosen.agents} agents, {chosen.pieces:,} pieces of {chosen.seconds:g} s, leases of {chosen.lease:g} s.")
    describe(backlogs, chosen.agents, chosen.lease)
    outcomes = {setup: [] for setup in chosen.on}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="passdown-fleet-")))
        cluster = stack.enter_context(postgres.Cluster(durable=True)) if "postgres" in outcomes else None
        for seed, pieces in backlogs.items():
            for setup, runs in outcomes.items():
                home = folder / f"{setup}-{seed}"
                with Fleet(home) if setup == "sqlite" else Fleet(home, cluster.new_database(), nodes=2) as fleet:
                    runs.append(measure(fleet, pieces, chosen.agents, chosen.lease))
                progress(f"seed {seed}, {SETUPS[setup]}: {runs[-1].seconds:.1f} s against {runs[-1].ideal:.1f} s")
    return 0 if report(outcomes, chosen.pieces) else 1
