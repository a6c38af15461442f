"""What `next` and a page of `ready` cost with 100,000 threads against 1,000, and what a large finish costs others.

Run: python -m tests.bench.planning [--small 1000] [--large 100000] [--dependants 1000] [--postgres]

Two mixes are built. In the first, half of the threads are done and the rest are ready. In the second all but 100 wait,
in equal parts on a dependency, on an ancestor's dependency and on a date, and are more urgent than those 100. Requests
alternate between a small and a large server, so that noise hits both. Then a thread with many dependants is finished
again and again in the large one, now served by a process of its own, while a bystander renews without pause.
"""

import argparse
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from passdown.server.eventstore.read_view import chunks
from passdown.server.runtime.ids import new_id
from passdown_domain import ids
from passdown_domain.clock import seconds
from passdown_domain.planning.plan import Plan
from passdown_domain.threads.events import Text, ThreadClosed, ThreadPosted
from tests.bench.board import JUDGEMENT, VERDICT
from tests.support import postgres
from tests.support.servers import App, Clock, ServerProcess

RATIO_TARGET, RENEWAL_TARGET_MS = 2.0, 250
READY_AMONG_WAITING, PAGE = 100, 50
TEXT = Text(body="Work", sha256=sha256(b"Work").hexdigest(), verdict=VERDICT, title="Work")


def add(uow, **plan):
    thread_id = new_id(ids.THREAD)
    about = {"topic": "backlog", "supersedes": None, "cites": (), "judgement": JUDGEMENT, "content": TEXT}
    uow.emit("admin", ThreadPosted(thread_id=thread_id, plan=Plan(**plan), **about))
    return thread_id


def half_done(uow, count):
    for number in range(count):
        thread_id = add(uow, priority=number % 5)
        if number % 2:
            uow.emit("admin", ThreadClosed(thread_id=thread_id, state="done"))


def waiting(uow, count):
    far_ahead = uow.now.wall + seconds(100 * 365 * 86400)
    first = add(uow, not_before=far_ahead)
    parent = add(uow, after=(first,))
    causes = [{"after": (first,)}, {"parent": parent}, {"not_before": far_ahead}]
    for number in range(count - 2):
        add(uow, priority=0, **causes[number % 3])


def ready(uow, count):
    for _ in range(count):
        add(uow, priority=4)


MIXES = {
    "half done": lambda size: [(half_done, size)],
    "nearly all waiting": lambda size: [(waiting, size - READY_AMONG_WAITING), (ready, READY_AMONG_WAITING)],
}


def fill(app, parts):
    """Append the posts directly, since sending each one would take minutes."""
    workspace = app.admin.whoami().workspace_id
    for make, count in parts:
        for some in chunks(range(count), 1000):
            with app.database.writing(maintenance=True) as connection, app.store.locked(connection, workspace) as uow:
                make(uow, len(some))
    if app.database_url.startswith("postgres"):  # As autovacuum would have, in the time that so many really take.
        with app.database.writing(maintenance=True) as connection:
            connection.exec_driver_sql("ANALYZE")


def milliseconds(call):
    began = time.perf_counter()
    answer = call()
    return (time.perf_counter() - began) * 1000, answer


def time_next(client):
    spent, lease = milliseconds(client.claim_next)
    client.release(lease)
    return spent


def time_ready(client):
    spent, page = milliseconds(lambda: client.threads(ready=True, limit=PAGE))
    assert len(page.items) == PAGE
    return spent


def plain(app, name="admin"):
    """A client that does not check its answers, whose cost would flatter a ratio."""
    client = app.join(name)
    client._http.event_hooks["response"].clear()
    return client


def with_dependants(app, dependants):
    first = app.admin.add("First").id
    fill(app, [(lambda uow, count: [add(uow, priority=0, after=(first,)) for _ in range(count)], dependants)])
    return first


def slowest_renewal(server, first, rounds):
    """The bystander's slowest renewal while a thread is finished and reopened."""
    admin, bystander = plain(server), plain(server, "bystander")
    lease, renewals = bystander.claim("name:bystander"), []

    def finish():
        for _ in range(rounds):
            admin.status(admin.claim(f"thread:{first}"), "done")
            assert admin.threads(ready=True, limit=1).items[0].after == (first,)
            admin.reopen_thread(first)

    with ThreadPoolExecutor(1) as pool:
        finishing = pool.submit(finish)
        while not finishing.done():
            renewals.append(milliseconds(lambda: bystander.renew(lease))[0])
        finishing.result()
    return max(renewals)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", type=int, default=1000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--dependants", type=int, default=1000)
    parser.add_argument("--requests", type=int, default=100)
    parser.add_argument("--finishes", type=int, default=10)
    parser.add_argument("--postgres", action="store_true")
    asked = parser.parse_args(argv)
    sizes, ratios = (asked.small, asked.large), []
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(postgres.Cluster()) if asked.postgres else None
        for mix, parts in MIXES.items():
            urls = [cluster.new_database() if cluster else f"sqlite:///{folder}/{len(ratios)}-{size}" for size in sizes]
            apps = [stack.enter_context(App(url, Clock())) for url in urls]
            for app, size in zip(apps, sizes, strict=True):
                fill(app, parts(size))
            clients = list(map(plain, apps))
            for name, timed in (("next", time_next), ("a page of ready", time_ready)):
                turns = [list(map(timed, clients)) for _ in range(asked.requests)]
                small, large = map(statistics.median, zip(*turns, strict=True))
                ratios.append(large / small)
                print(f"{mix}, {name}: {small:.1f} ms and {large:.1f} ms, ratio {ratios[-1]:.2f}", flush=True)
        first = with_dependants(apps[1], asked.dependants)
        server = stack.enter_context(ServerProcess(Path(folder) / "home", urls[1]))
        slowest = slowest_renewal(server, first, asked.finishes)
    print(f"medians with {asked.small:,} and {asked.large:,} threads; the target is a ratio of {RATIO_TARGET} at most")
    print(f"slowest renewal beside {asked.dependants:,} dependants: {slowest:.0f} ms, target {RENEWAL_TARGET_MS}")
    return int(max(ratios) > RATIO_TARGET or slowest > RENEWAL_TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
