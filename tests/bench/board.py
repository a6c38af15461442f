"""What the board and the plan cost with 100,000 threads, against what they cost with 1,000.

Run: python -m tests.bench.board [--small 1000] [--large 100000] [--postgres]

Both workspaces have the same mix. Of 100 threads, 50 are done, 5 abandoned, 3 blocked, 3 claimed, 3 taken over twice,
3 cite invalidated evidence, and the rest are open: one has 19 parts that follow each other, and 5 more come after it.
Each workspace has 20 open questions and 20 reviews. Requests alternate between two servers, so that noise hits both.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from hashlib import sha256
from itertools import product

from passdown.server.eventstore.read_view import chunks
from passdown.server.features.leases.projection import LEASES
from passdown.server.runtime.ids import new_id
from passdown_domain import ids
from passdown_domain.access import SERVER
from passdown_domain.clock import SECOND, Now
from passdown_domain.leases import rules
from passdown_domain.planning.plan import Plan
from passdown_domain.rubric.verdict import Verdict
from passdown_domain.threads.events import Judgement, Text, ThreadClosed, ThreadPosted
from tests.support import postgres
from tests.support.pages import section
from tests.support.servers import App, Clock

TARGET = 2.0
SECTIONS = ("questions", "reviews", "attention", "claimed", "ready", "waiting", "finished")
VERDICT = Verdict(outcome="accept", words=2, rules_sha256="", judge="default", judge_version="1", findings=())
JUDGEMENT = Judgement(1, "", "default", "1", "accept")


def claim(uow, resource, ttl_seconds=3600, holder="admin"):
    wanted = rules.Claim((resource,), None, holder, "exclusive", ttl_seconds)
    granted = rules.grant(wanted, new_id(ids.LEASE), uow.head.fence, [], uow.now)
    uow.emit("admin", granted)
    return uow.need(LEASES, granted.lease_id)


def plan_of(kind, earlier):
    """`earlier` are the ids of the threads before it."""
    if 70 < kind < 90:
        return Plan(parent=earlier[70 - kind], after=(earlier[-1],) if kind > 71 else ())
    return Plan(after=(earlier[70 - kind],)) if 90 <= kind < 95 else Plan()


def add_thread(uow, earlier, observation):
    """Its text is short, because indexing it for search is most of the cost of a post, and none of the board's."""
    number = len(earlier)
    thread_id, kind, body = new_id(ids.THREAD), number % 100, f"Case {number % 1000}"
    text = Text(body=body, sha256=sha256(body.encode()).hexdigest(), verdict=VERDICT)
    cites = (observation,) if 64 <= kind < 67 else ()
    uow.emit(
        "admin",
        ThreadPosted(
            thread_id=thread_id,
            topic="handoffs",
            supersedes=None,
            cites=cites,
            judgement=JUDGEMENT,
            content=text,
            plan=plan_of(kind, earlier),
        ),
    )
    earlier.append(thread_id)
    if kind < 55:
        uow.emit("admin", ThreadClosed(thread_id=thread_id, state="done" if kind < 50 else "abandoned"))
    elif kind < 64:
        for holder in ("ada", "bo") if kind >= 61 else ():
            lease = claim(uow, f"thread:{thread_id}", 1, holder)
            uow.now = Now(uow.now.wall + SECOND)
            uow.emit(SERVER, rules.expire(lease, uow.now))
        lease = claim(uow, f"thread:{thread_id}", rules.TTL_MAX)
        if kind < 58:
            uow.emit("admin", rules.report(lease, "admin", "blocked", "No sandbox account.", uow.now))


def fill(app, threads):
    """Returns the id of a parent."""
    admin, made = app.admin, []
    shop = admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="1")
    observation = admin.observe(shop, "p95", 840, "ms", method="a load test").id
    admin.change_apparatus(shop, certified_version="2")
    for number in range(20):
        admin.claim(f"path:src/part{number}/**", ttl_seconds=rules.TTL_MAX)
    workspace = admin.whoami().workspace_id
    for some in chunks(range(threads), 1000):
        with (
            app.database.writing(maintenance=True) as connection,
            app.store.locked(connection, workspace) as uow,
        ):
            for _ in some:
                add_thread(uow, made, observation)
        app.clock.instant = uow.now.wall
    for _ in range(20):
        admin.ask(admin.add("Undecided").id, "Which currency?")
        admin.submit(admin.claim(f"thread:{admin.add('Submitted').id}"))
    return made[70]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", type=int, default=1000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=100)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(postgres.Cluster()) if arguments.postgres else None
        clients, pages = {}, {}
        for size in (arguments.small, arguments.large):
            app = stack.enter_context(App(cluster.new_database() if cluster else f"sqlite:///{folder}/{size}", Clock()))
            began = time.perf_counter()
            pages[size] = {"board": "/", "plan": "/plan", "a parent's plan": f"/plan?thread={fill(app, size)}"}
            if cluster:  # As autovacuum would have, in the time that so many threads really take.
                with app.database.writing(maintenance=True) as connection:
                    connection.exec_driver_sql("ANALYZE")
            print(f"built {size:,} threads in {time.perf_counter() - began:.0f} s", flush=True)
            clients[size] = app.http()
            page = clients[size].get("/").raise_for_status()
            assert all(section(page, name) for name in SECTIONS)
        taken = {name: {size: [] for size in clients} for name in pages[size]}
        for _, name, size in product(range(arguments.requests), taken, clients):
            taken[name][size].append(clients[size].get(pages[size][name]).raise_for_status().elapsed.total_seconds())
    ratios = []
    for name, seconds in taken.items():
        small, large = (statistics.median(each) * 1000 for each in seconds.values())
        ratios.append(large / small)
        print(
            f"{name}: median {small:.1f} ms with {arguments.small:,} threads, {large:.1f} ms with {arguments.large:,}"
        )
    print(f"worst ratio {max(ratios):.2f}, target at most {TARGET}")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
