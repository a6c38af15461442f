"""etcd and each set-up of Passdown under the same loads, in turns."""

from collections import defaultdict
from contextlib import ExitStack
from itertools import product
from statistics import median

from tests.bench.etcd import Etcd
from tests.bench.load import CONNECTIONS_MAX as MANY
from tests.bench.load import megabytes
from tests.bench.nodes import Passdown
from tests.bench.report import Target, figure, progress, ratios, spread, table
from tests.bench.systems import RENEWED_AT_ONCE
from tests.support.postgres import Cluster

ETCD, SQLITE, POSTGRES, TWO_NODES = "etcd", "SQLite", "PostgreSQL", "PostgreSQL, 2 nodes"
OURS = SQLITE, POSTGRES, TWO_NODES
LOADS = {
    "claim": "claims",
    "claim_on_one_lease": "claims in one call",
    "renew": "renewals",
    "renew_many": f"leases renewed, {RENEWED_AT_ONCE} to a call",
    "contend": "contended claims won",
    "hand_over": "contended claims that wait",
    "post": "judged posts",
    "read": "thread reads",
    "feed": "claims with a follower",
}
_ONLY_FOR = {"claim_on_one_lease": (ETCD,), "hand_over": OURS, "renew_many": OURS}
IDLE_SUBSCRIBERS = 500
PEAK = "MB at the peak"


def run(folder, rounds, seconds):
    """Print the figures, and return the targets."""
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(durable=True))
        systems = {
            ETCD: Etcd(folder / "etcd"),
            SQLITE: Passdown(folder / "sqlite"),
            POSTGRES: Passdown(folder / "one-node", cluster.new_database()),
            TWO_NODES: Passdown(folder / "two-nodes", cluster.new_database(), nodes=2),
        }
        for system in systems.values():
            stack.enter_context(system)
        at_start = _memory(systems, "VmRSS")
        _round(systems, seconds / 4, defaultdict(list))  # To warm up.
        results = defaultdict(list)
        for number in range(rounds):
            progress(f"Side by side: round {number + 1} of {rounds}")
            _round(dict(reversed(systems.items())) if number % 2 else systems, seconds, results)
        memory = {
            "MB before any load": at_start,
            PEAK: _memory(systems, "VmHWM"),
            "MB at the end, without mapped files": _memory(systems, "RssAnon"),
        }
        for system in systems.values():
            system.verify()
        print(f"etcd {systems[ETCD].version}. Each system holds exactly the writes that it acknowledged.")
    _show(results, memory)
    return list(_targets(results, memory[PEAK]))


def _memory(systems, kind):
    return {name: sum(megabytes(each, kind) for each in system.processes) for name, system in systems.items()}


def _round(systems, seconds, results):
    for load, connections, (name, system) in product(LOADS, (1, MANY), systems.items()):
        if name in _ONLY_FOR.get(load, systems):
            results[load, connections, name].append(system.measure(load, connections, seconds))
        if (load, connections) == ("claim", MANY) and name in OURS:
            watched = system.measure(load, connections, seconds, system.idle_subscribers(IDLE_SUBSCRIBERS))
            results["watched", connections, name].append(watched)


def _show(results, memory):
    names = ETCD, *OURS

    def rows(cell):
        for load, connections in product(LOADS, (1, MANY)):
            runs = (results.get((load, connections, name)) for name in names)
            yield LOADS[load], connections, *(cell(each) if each else "" for each in runs)

    heading = "load", "connections", *names
    table("Successes a second: median (lowest to highest)", heading, rows(lambda runs: spread(r.rate for r in runs)))
    table("Milliseconds, with a follower until it hears: median / 99th percentile", heading, rows(_latencies))
    refusals = (spread(run.refused / run.seconds for run in results["contend", MANY, name]) for name in names)
    others = [(label, *(figure(each[name]) for name in names)) for label, each in memory.items()]
    others.append(("contended claims refused a second", *refusals))
    table("Other figures", ("", *names), others)

    def against_etcd(ours, theirs):
        return (spread(ratios(results[ours, MANY, name], results[theirs, MANY, ETCD])) for name in OURS)

    compared = [
        ("claims against its single call", *against_etcd("claim", "claim_on_one_lease")),
        *((LOADS[load], *against_etcd(load, load)) for load in ("renew", "contend", "post", "read")),
    ]
    table(f"Other rates as multiples of etcd's, at {MANY} connections", ("", *OURS), compared)


def _latencies(runs):
    return " / ".join(figure(median(getattr(run, which) for run in runs)) for which in ("median_ms", "p99_ms"))


def _targets(results, memory):
    def claims(name, connections=MANY):
        return results["claim", connections, name]

    for name in OURS:
        least = 1.0 if name == SQLITE else 0.6
        yield Target(f"claims against etcd's whole claim: {name}", ratios(claims(name), claims(ETCD)), least)
    for name in OURS:
        latencies = ratios(claims(name, 1), claims(ETCD, 1), "median_ms")
        yield Target(f"latency of a lone claim against etcd's: {name}", latencies, most=2)
    for name in OURS:
        handed = ratios(results["hand_over", MANY, name], results["contend", MANY, ETCD])
        yield Target(f"claims that wait for 4 names against etcd's contended ones: {name}", handed, 1.0)
    for name in OURS:
        renewed = ratios(results["renew_many", MANY, name], results["renew", MANY, ETCD])
        yield Target(f"{LOADS['renew_many']}, against etcd's keep-alives: {name}", renewed, 1.0)
    for name in OURS:
        yield Target(f"judged posts against claims: {name}", ratios(results["post", MANY, name], claims(name)), 0.15)
    for name in OURS:
        watched = ratios(results["watched", MANY, name], claims(name))
        yield Target(f"claims beside {IDLE_SUBSCRIBERS} idle subscribers against none: {name}", watched, 0.8)
    for name in (SQLITE, POSTGRES):
        yield Target(f"claims at {MANY} connections against one: {name}", ratios(claims(name), claims(name, 1)), 2.5)
    yield Target(f"peak memory against etcd's: {SQLITE}", [memory[SQLITE] / memory[ETCD]], most=1)
