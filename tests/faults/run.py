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
from tests.faults.checker.line import rivalries
from tests.faults.checker.plans import Backlog, finishes
from tests.faults.faults import FAULTS
from tests.faults.history import WRITES, now
from tests.faults.network import may_make_namespaces
from tests.faults.planted import PLANTS
from tests.faults.sites import PATIENCE, SITES, libfaketime
from tests.faults.trial import Stuck, Traffic, Trial
from tests.support import postgres

ROUNDS = 5
OPERATIONS = 35_000
_TRAFFIC_MAX = 3600
_VIOLATIONS_SHOWN = 20


def missing(database):
    """What this machine lacks for a run, or None."""
    if sys.platform != "linux":
        return "the fault harness needs Linux"
    if database == "postgres" and not (postgres.programs() and libfaketime() and shutil.which("prlimit")):
        return "the fault harness needs Debian's postgresql, libfaketime and util-linux"
    if database == "partitioned" and not (postgres.programs() and all(map(shutil.which, ("ip", "nft", "unshare")))):
        return "the partitions need Debian's postgresql, iproute2, nftables and util-linux"
    if database == "partitioned" and not may_make_namespaces():
        return "the partitions need the privilege to make network namespaces, as root has"
    return None


@contextmanager
def trial_on(database, folder, seed, traffic, plants=()):
    with SITES[database](folder, plants) as site:
        site.start()
        yield Trial(site, seed, traffic)


def keep(history, folder):
    (folder / "history.json").write_text(json.dumps(dataclasses.asdict(history), default=bytes.decode))


@contextmanager
def kept_on_failure(history, folder):
    try:
        yield
    except AssertionError:
        keep(history, folder)
        raise


def schedule(database, seed, rounds):
    """The faults in their order. With no rounds, each comes once."""
    names = [name for name, (_, often) in FAULTS[database].items() for _ in range(often * rounds or 1)]
    random.Random(seed).shuffle(names)
    return names


def run(database, folder, seed, rounds, operations, traffic, plants=()):
    """Returns the history, and the recovery from each fault."""
    options = f"--database {database} --seed {seed} --rounds {rounds} --operations {operations}"
    options += f" --workers {traffic.workers} --thinking {traffic.thinking}"
    options += "".join(f" --plant {plant}" for plant in plants)
    print(f"To repeat: python -m tests.faults.run {options}", flush=True)
    with trial_on(database, folder, seed, traffic, plants) as trial:
        with kept_on_failure(trial.history, folder), trial.traffic():
            for name in schedule(database, seed, rounds):
                print(f"  {len(trial.recoveries) + 1}. {name}", file=sys.stderr, flush=True)
                trial.inflict(name, FAULTS[database][name][0])
            give_up = now() + _TRAFFIC_MAX
            while (lacking := operations - len(trial.history.operations())) > 0 and now() < give_up:
                trial.await_writes(min(lacking, 1000))
            if lacking > 0:
                raise Stuck(f"The run is {lacking:,} operations short after {_TRAFFIC_MAX} seconds.")
            if not plants:
                _await_some_of_everything(trial)
        return trial.gather(), trial.recoveries


def _await_some_of_everything(trial):
    """On a busy machine, the faults may be over before the slower clients have had their turn."""
    history, give_up = trial.history, now() + 2 * PATIENCE
    while not all(counts(dataclasses.replace(history, log=history.followed["reader"])).values()) and now() < give_up:
        trial.await_writes(50)


def counts(history):
    """What happened, so that a run in which little did cannot pass for a hard one."""
    operations, types = history.operations(), Counter(event["type"] for event in history.log)
    writes = [tries for tries in operations if tries[0].kind in WRITES]
    arrivals = [each for webhook in history.webhooks.values() for each in webhook.arrivals]
    return {
        "operations": len(operations),
        "requests": len(history.exchanges),
        "writes acknowledged": sum(any(each.succeeded for each in tries) for tries in writes),
        "writes with an unknown outcome": sum(any(each.unsure for each in tries) for tries in writes),
        "writes refused as lease_lost": sum(tries[-1].answer.get("code") == "lease_lost" for tries in writes),
        "events": len(history.log),
        "expiries": types["lease.expired"],
        "turns held against an earlier waiter's": sum(1 for _ in rivalries(history)),
        "pieces given out": sum(tries[0].kind == "next" and any(each.succeeded for each in tries) for tries in writes),
        "pieces done": sum(finishes(event) for event, piece in Backlog().follow(history.log) if piece),
        "questions answered": types["question.answered"],
        "reviews": types["thread.reviewed"],
        "renewals of several leases": sum(each.acknowledged for each in history.exchanges if each.kind == "renew_many"),
        "inboxes acknowledged": types["inbox.acknowledged"],
        "webhook messages": len(arrivals),
        "messages sent again": len(arrivals) - len({each["id"] for each in arrivals}),
        "tasks finished": types["task.finished"],
        "tries at another task's fact": types["task.erred"],
        **{f"events seen by the {name}": len(events) for name, events in history.followed.items()},
    }


def listed(counted):
    return ", ".join(f"{count:,} {name}" for name, count in counted.items())


def table(recoveries):
    """The table of docs/faults.md, from the recoveries on each database."""
    yield "| database | fault | times | stall in seconds, median / worst | all nodes back, median / worst |"
    yield "|---|---|---|---|---|"
    for title, found in sorted(recoveries.items()):
        for fault in sorted({each.fault for each in found}):
            stalls, wholes = zip(*((each.stall, each.whole) for each in found if each.fault == fault), strict=True)
            cells = [f"{statistics.median(times):.2f} / {max(times):.2f}" for times in (stalls, wholes)]
            yield f"| {title} | {fault} | {len(stalls)} | {' | '.join(cells)} |"


def slowest_refusal(history):
    return max((each.ended - each.sent for each in history.exchanges if each.status == 503), default=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=SITES, help="default: all")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="of faults; with 0, each fault comes once")
    parser.add_argument("--operations", type=int, default=OPERATIONS, help="at least so many on each")
    parser.add_argument("--workers", type=int, default=Traffic.workers, help="clients that take leases: two or more")
    parser.add_argument("--thinking", type=float, default=Traffic.thinking, help="the most seconds between two steps")
    parser.add_argument(
        "--plant", choices=PLANTS, action="append", default=[], help="break the servers so, to see the checker fail"
    )
    asked = parser.parse_args()
    databases = [asked.database] if asked.database else list(SITES)
    if asked.workers < 2:
        parser.error("--workers must be two or more, so that they have someone to contend with")
    for lack in filter(None, map(missing, databases)):
        parser.error(lack)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are ended too.

    traffic = Traffic(asked.workers, asked.thinking)
    total, on_each, began = Counter(), defaultdict(list), now()
    for database in databases:
        folder = Path(tempfile.mkdtemp(prefix="passdown-faults-"))
        print(f"\n{database}: the nodes' logs are in {folder}, which is kept if the run fails")
        history, recoveries = run(database, folder, asked.seed, asked.rounds, asked.operations, traffic, asked.plant)
        violations = check(history)
        counted = counts(history) | {"faults": len(recoveries), "violations": len(violations)}
        print(listed(counted), f"The slowest 503 took {slowest_refusal(history):.1f} seconds.", sep="\n")
        print(*violations[:_VIOLATIONS_SHOWN], sep="\n")
        total.update(counted)
        on_each[SITES[database].TITLE] += recoveries
        if violations:
            keep(history, folder)
        else:
            shutil.rmtree(folder)
    print(f"\nIn all, with --seed {asked.seed} and in {now() - began:.0f} seconds: {listed(total)}\n")
    print(*table(on_each), sep="\n")
    return bool(total["violations"])


if __name__ == "__main__":
    sys.exit(main())
