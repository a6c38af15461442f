"""What a claim on a path costs among 100,000 valid path leases, against its cost among 100.

    python -m tests.bench.path_claims [--leases 100000] [--database sqlite|postgres]

A claim is timed from the service to its commit, without HTTP, whose fixed cost would flatter the ratio. The two
sizes are two workspaces of two databases, and take turns. The exit status is 1 if any ratio of medians is over 2.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing

from passdown.server.app import FEATURES, open_store
from passdown.server.eventstore.read_view import all_heads, chunks
from passdown.server.features.identity.operator import prepare
from passdown.server.features.leases.commands import claim_lease, release_lease
from passdown.server.features.leases.projection import SLOTS
from passdown.server.runtime.context import create_context
from passdown.server.runtime.ids import new_id
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown.wire.common import Empty
from passdown.wire.leases import NewLease
from passdown_domain import ids
from passdown_domain.leases.rules import TTL_MAX, Claim, LeaseHeld, grant
from passdown_domain.leases.state import slot_keys
from tests.support.postgres import Cluster
from tests.support.servers import ADMIN_TOKEN

FEW, TARGET = 100, 2
SHAPES = {
    "literal": lambda n: f"path:src/package{n % 500}/module{n}.py",
    "DIR/**": lambda n: f"path:src/package{n % 500}/part{n}/**",
    "**/NAME": lambda n: f"path:**/name{n}.py",
}
# Every DIR/** overlaps every **/NAME, so the two can be valid together only if they are shared.
MIXES = (
    (("literal", "DIR/**"), "exclusive"),
    (("literal", "**/NAME"), "exclusive"),
    (("literal", "DIR/**", "**/NAME"), "shared"),
)


def fill(url, count, shapes, mode):
    """Append the grants directly, since deciding each one would take minutes. They do not conflict."""
    with closing(open_store(url)) as store:
        prepare(store, ADMIN_TOKEN)
        for numbers in chunks(range(count), 5000):
            resources = [SHAPES[shapes[n % len(shapes)]](n) for n in numbers]
            with (
                store.database.writing(maintenance=True) as connection,
                store.locked(connection, all_heads(connection)[0].id) as uow,
            ):
                uow.get_many(SLOTS, slot_keys(resources, "shop"))
                for resource in resources:
                    claim = Claim((resource,), "shop", "admin", mode, TTL_MAX)
                    uow.emit("admin", grant(claim, new_id(ids.LEASE), uow.head.fence, [], uow.now))
        if url.startswith("postgres"):
            with store.database.writing(maintenance=True) as connection:
                connection.exec_driver_sql("ANALYZE")  # As autovacuum would have by now.


async def timed(call, resource, mode):
    started = time.perf_counter()
    try:
        lease = await claim_lease(call, NewLease(resource=resource, repository="shop", mode=mode))
    except LeaseHeld:
        return time.perf_counter() - started, "refused"
    spent = time.perf_counter() - started
    await release_lease(call, lease.id, Empty())
    return spent, "granted"


async def compare(urls, count, rounds, label):
    with ExitStack() as stack:
        stores = [stack.enter_context(closing(open_store(url))) for url in urls]
        calls = [
            await create_context(Node(store, Settings.from_environment({}), FEATURES), ADMIN_TOKEN) for store in stores
        ]
        worst = 0
        for mode in ("exclusive", "shared"):
            for name, shape in SHAPES.items():
                turns = [[await timed(call, shape(count + n), mode) for call in calls] for n in range(rounds)]
                (outcome,) = {outcome for turn in turns for _, outcome in turn}
                few, many = (statistics.median(spent for spent, _ in side) for side in zip(*turns, strict=True))
                claim = f"{mode} {name}, {outcome}"
                print(f"{label}  {claim:<28}{few * 1000:8.2f}{many * 1000:10.2f}{many / few:7.2f}", flush=True)
                worst = max(worst, many / few)
        return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leases", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--database", choices=["sqlite", "postgres"])
    asked = parser.parse_args()
    with ExitStack() as stack:
        folder, cases = stack.enter_context(tempfile.TemporaryDirectory()), []
        cluster = None if asked.database == "sqlite" else stack.enter_context(Cluster())
        for kind in [asked.database] if asked.database else ["postgres", "sqlite"]:
            for number, mix in enumerate(MIXES):
                files = [f"sqlite:///{folder}/{number}-{size}.db" for size in ("few", "many")]
                cases.append((kind, mix, files if kind == "sqlite" else [cluster.new_database() for _ in files]))
        with ProcessPoolExecutor() as pool:
            filling = [
                pool.submit(fill, url, count, *mix)
                for _, mix, urls in cases
                for url, count in zip(urls, (FEW, asked.leases), strict=True)
            ]
            for each in filling:
                each.result()
        print(f"{'database':<10}{'valid leases':<36}  {'claim':<28}{f'ms@{FEW}':>8}{f'ms@{asked.leases}':>10}  ratio")
        worst = max(
            asyncio.run(compare(urls, asked.leases, asked.rounds, f"{kind:<10}{mode + ' ' + ', '.join(shapes):<36}"))
            for kind, (shapes, mode), urls in cases
        )
    print(f"The worst ratio is {worst:.2f}, and the target is {TARGET}.")
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(main())
