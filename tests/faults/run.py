"""Inflict faults on real servers under traffic, and check what their clients saw. See docs/faults.md."""

import argparse
import dataclasses
import json
import random
import shutil
import signal
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.faults.checker import check
from tests.faults.faults import FAULTS
from tests.faults.history import WRITES, now
from tests.faults.line_checks import rivalries
from tests.faults.planted import PLANTS
from tests.faults.sites import SITES, libfaketime
from tests.faults.trial import Stuck, Trial
from tests.support import postgres

ROUNDS = 6
OPERATIONS = 50_000
WORKERS = 40
_TRAFFIC_MAX = 3600
_VIOLATIONS_SHOWN = 20


def missing(database):
    """What this machine lacks for a run, or None."""
    if sys.platform != "linux":
        return "the fault harness needs Linux"
    if database == "postgres" and not (postgres.programs() and libfaketime() and shutil.which("prlimit")):
        return "the fault harness needs Debian's postgresql, libfaketime and util-linux"
    return None


@contextmanager
def trial_on(database, folder, seed, workers, plant=None):
    with SITES[database](folder, plant) as site:
        site.start()
        yield Trial(site, seed, workers)


def keep(history, folder):
    (folder / "history.json").write_text(json.dumps(dataclasses.asdict(history), default=bytes.decode))


@contextmanager
def kept_on_failure(history, folder):
    try:
        yield
    except Stuck:
        keep(history, folder)
        raise


def schedule(database, seed, rounds):
    """The faults in their order. With no rounds, each comes once."""
    names = [name for name, (_, often) in FAULTS[database].items() for _ in range(often * rounds or 1)]
    random.Random(seed).shuffle(names)
    return names


def run(database, folder, seed, rounds, operations, workers, plant=None):
    """Returns the history, and the recovery from each fault."""
    options = f"--database {database} --seed {seed} --rounds {rounds} --operations {operations} --workers {workers}"
    print(f"To repeat: python -m tests.faults.run {options}{f' --plant {plant}' if plant else ''}", flush=True)
    with trial_on(database, folder, seed, workers, plant) as trial:
        with kept_on_failure(trial.history, folder), trial.traffic():
            for name in schedule(database, seed, rounds):
                print(f"  {len(trial.recoveries) + 1}. {name}", file=sys.stderr, flush=True)
                trial.inflict(name, FAULTS[database][name][0])
            give_up = now() + _TRAFFIC_MAX
            while (lacking := operations - len(trial.history.operations())) > 0 and now() < give_up:
                trial.await_writes(min(lacking, 1000))
            if lacking > 0:
                raise Stuck(f"The run is {lacking:,} operations short after {_TRAFFIC_MAX} seconds.")
        return trial.gather(), trial.recoveries


def counts(history):
    """What happened, so that a run in which little did cannot pass for a hard one."""
    operations, types = history.operations(), Counter(event["type"] for event in history.log)
    writes = [tries for tries in operations if tries[0].kind in WRITES]
    return {
        "operations": len(operations),
        "requests": len(history.exchanges),
        "writes acknowledged": sum(any(each.succeeded for each in tries) for tries in writes),
        "writes with an unknown outcome": sum(any(each.unsure for each in tries) for tries in writes),
        "writes refused as lease_lost": sum(tries[-1].answer.get("code") == "lease_lost" for tries in writes),
        "events": len(history.log),
        "expiries": types["lease.expired"],
        "turns held against an earlier waiter's": sum(1 for _ in rivalries(history)),
        **{f"events seen by the {name}": len(events) for name, events in history.followed.items()},
    }


def report(history, recoveries, violations):
    print(", ".join(f"{count:,} {name}" for name, count in counts(history).items()))
    print("\n| fault | times | stall, median | stall, worst | all nodes back, median | all nodes back, worst |")
    print("|---|---|---|---|---|---|")
    by_fault = defaultdict(list)
    for each in recoveries:
        by_fault[each.fault].append((each.stall, each.whole))
    for name, found in sorted(by_fault.items()):
        cells = [f"{pick(times):.2f} s" for times in zip(*found, strict=True) for pick in (statistics.median, max)]
        print(f"| {name} | {len(found)} | {' | '.join(cells)} |")
    print(f"\n{len(recoveries)} faults, {len(violations)} violations", *violations[:_VIOLATIONS_SHOWN], sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=SITES, help="default: both")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="of faults; with 0, each fault comes once")
    parser.add_argument("--operations", type=int, default=OPERATIONS, help="at least so many on each database")
    parser.add_argument("--workers", type=int, default=WORKERS, help="clients that take leases: two or more")
    parser.add_argument("--plant", choices=PLANTS, help="break the servers in this way, to see the checker fail")
    asked = parser.parse_args()
    databases = [asked.database] if asked.database else list(SITES)
    if asked.workers < 2:
        parser.error("--workers must be two or more, so that they have someone to contend with")
    for lack in filter(None, map(missing, databases)):
        parser.error(lack)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are ended too.

    total, began = Counter(), now()
    for database in databases:
        folder = Path(tempfile.mkdtemp(prefix="passdown-faults-"))
        print(f"\n{database}: the nodes' logs are in {folder}, which is kept if the run fails")
        history, recoveries = run(
            database, folder, asked.seed, asked.rounds, asked.operations, asked.workers, asked.plant
        )
        violations = check(history)
        report(history, recoveries, violations)
        total.update(operations=len(history.operations()), faults=len(recoveries), violations=len(violations))
        if violations:
            keep(history, folder)
        else:
            shutil.rmtree(folder)
    print(f"\nIn all: {', '.join(f'{count:,} {name}' for name, count in total.items())}, {now() - began:.0f} seconds")
    return bool(total["violations"])


if __name__ == "__main__":
    sys.exit(main())
