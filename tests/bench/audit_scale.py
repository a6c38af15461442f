"""What audit costs as the log grows tenfold. Each query may cost at most 2 times as much; `rebuild` and `verify` must
grow linearly and stay under 200 MB.

Run: python -m tests.bench.audit_scale FOLDER [--small 100000] [--large 1000000] [--postgres]

The SQLite logs are made in FOLDER unless they are there already, from an earlier run or from tests.bench.generate.
Queries call the service without HTTP, whose fixed cost would flatter the ratios.
"""

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from passdown.server.app import FEATURES, open_store
from passdown.server.features.audit.holder import find_holder
from passdown.server.features.audit.queries import list_events
from passdown.server.features.proofs.queries import prove_consistency, prove_inclusion
from passdown.server.features.threads.queries import get_thread
from passdown.server.runtime.context import create_context
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown.wire.audit.events import EventQuery
from passdown.wire.audit.holders import HolderQuery
from passdown.wire.audit.proofs import ConsistencyQuery, InclusionQuery
from passdown.wire.threads import RepliesQuery
from tests.bench.generate import REPOSITORY, Team, sqlite_logs
from tests.support.postgres import Cluster
from tests.support.servers import ADMIN_TOKEN, ServerProcess, clean_environment

QUERY_RATIO = 2
LINEAR_SLACK = 1.5  # On the time for each event. Indexes deepen, and outgrow the cache.
MEMORY_MB = 200

# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


async def queries(call, chance):
    """One of each query, about a random place in the log."""
    size = await call.read(None, lambda view: view.seq)

    async def granted(kind):
        while True:
            query = EventQuery(type="lease.granted", after=chance.randrange(size), limit=10)
            for event in (await list_events(call, query)).items:
                if event.subject.startswith(kind):
                    return event, event.at.isoformat()

    (thread, thread_at), (path, path_at) = await granted("thread:"), await granted("path:")
    file = path.subject.replace("**", "file0.py")

    def page(**query):
        return lambda: list_events(call, EventQuery(**query))

    return {
        "page: a type prefix since a time": page(type="lease.", since=thread_at),
        "page: a rare type, newest first": page(type="participant.added", order="desc"),
        "page: a rare actor, newest first": page(actor="admin", order="desc"),
        "page: a busy actor and a common type, no match": page(actor="system:server", type="lease.renewed"),
        "page: a subject": page(subject=thread.subject),
        "a thread as of a time": lambda: get_thread(call, thread.subject[7:], RepliesQuery(as_of=thread_at)),
        "the holder of a thread": lambda: find_holder(call, HolderQuery(resource=thread.subject, at=thread_at)),
        "the holder of a file": lambda: find_holder(
            call, HolderQuery(resource=file, at=path_at, repository=REPOSITORY)
        ),
        "an inclusion proof": lambda: prove_inclusion(call, InclusionQuery(seq=path.seq)),
        "a consistency proof": lambda: prove_consistency(call, ConsistencyQuery(old=path.seq)),
    }


async def time_queries(urls, rounds):
    """The median milliseconds of each query on each log. The logs take turns, so that noise falls on both."""
    chance, taken = random.Random(1), {}
    with ExitStack() as stack:
        stores = [stack.enter_context(closing(open_store(url))) for url in urls]
        calls = [
            await create_context(Node(store, Settings.from_environment({}), FEATURES), ADMIN_TOKEN) for store in stores
        ]
        for _ in range(rounds):
            for side, call in enumerate(calls):
                for name, query in (await queries(call, chance)).items():
                    began = time.perf_counter()
                    await query()
                    taken.setdefault(name, ([], []))[side].append((time.perf_counter() - began) * 1000)
    return {name: [statistics.median(side) for side in sides] for name, sides in taken.items()}


def run(command, **settings):
    """The seconds and the peak megabytes of a command."""
    began = time.perf_counter()
    launch = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "passdown", command]
    done = subprocess.run(launch, env=clean_environment(**settings), check=True, stdout=subprocess.PIPE)
    return time.perf_counter() - began, json.loads(done.stdout)


def time_commands(url, home):
    rebuilt = run("rebuild", home=home, database_url=url)
    with ServerProcess(home, url) as server, tempfile.TemporaryDirectory() as elsewhere:
        return {"rebuild": rebuilt, "verify": run("verify", home=elsewhere, url=server.url, token=ADMIN_TOKEN)}


def logs(arguments, stack):
    """The URL and the home folder of each log."""
    sizes = arguments.small, arguments.large
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    if arguments.postgres:
        cluster, team = stack.enter_context(Cluster()), Team()
        large = cluster.new_database()
        team.grow(large, sizes[0])
        cluster.sql(f"CREATE DATABASE small TEMPLATE {large.rpartition('/')[2]}")
        team.grow(large, sizes[1])
        return [cluster.url("small"), large], [scratch / "small", scratch / "large"]
    homes = [arguments.folder / str(size) for size in sizes]
    if not all(home.exists() for home in homes):
        if any(home.exists() for home in homes):
            sys.exit(f"{arguments.folder} holds only one of the two logs. Empty it, or name another folder.")
        list(sqlite_logs(arguments.folder, sizes))
    return [f"sqlite:///{home / 'passdown.db'}" for home in homes], homes


def report(line, met):
    print(f"{line}  {'ok' if met else 'MISSED'}", flush=True)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--small", type=int, default=100_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--postgres", action="store_true", help="use a throwaway cluster, whose logs are not kept")
    parser.add_argument("--only", choices=("queries", "commands"))
    arguments, met = parser.parse_args(), []
    with ExitStack() as stack:
        urls, homes = logs(arguments, stack)
        print(f"{'':48}{arguments.small:>12,}{arguments.large:>12,}")
        if arguments.only in (None, "queries"):
            for name, (small, large) in asyncio.run(time_queries(urls, arguments.rounds)).items():
                line = f"{name:48}{small:9.2f} ms{large:9.2f} ms  x{large / small:.2f}"
                met.append(report(line, large <= QUERY_RATIO * small))
        if arguments.only in (None, "commands"):
            smaller, larger = map(time_commands, urls, homes)
            for name in smaller:
                (small, small_mb), (large, large_mb) = smaller[name], larger[name]
                growth = large / small * arguments.small / arguments.large
                line = f"{name:48}{small:10.1f} s{large:10.1f} s  x{growth:.2f} for each event"
                met.append(report(line, growth <= LINEAR_SLACK))
                met.append(report(f"{'  peak memory':48}{small_mb:9.0f} MB{large_mb:9.0f} MB", large_mb < MEMORY_MB))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
