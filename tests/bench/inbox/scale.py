"""What the inbox and the brief cost at 1,000,000 events, against what they cost at 10,000.

Run: python -m tests.bench.inbox.scale [--small 10000] [--large 1000000] [--postgres]

Both logs have the same mix. A lead adds all the work, and ten agents take it in turn. Of 100 threads, 10 stay ready, 1
waits for an answer, 20 have a question answered, and 10 are taken over. The rest of the log is renewals, statuses and
comments. The lead never acknowledges anything, and nor does one agent, so what they have not read grows with the log.
Another agent has read all but the last few notices. Requests alternate between two servers, so that noise hits both.

Events go through the unit of work and every projection, thousands to a transaction. Only HTTP, the judge and the sync
of each write are left out.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from hashlib import sha256

from passdown.server.features.leases.granting import grant_claim
from passdown.server.features.leases.projection import LEASES
from passdown.server.runtime.ids import new_id
from passdown_domain import ids
from passdown_domain.clock import SECOND, Now
from passdown_domain.conversation.events import QuestionAnswered, QuestionAsked, Remark, ThreadCommented
from passdown_domain.leases import rules
from passdown_domain.threads.events import Text, ThreadPosted
from tests.bench.board import JUDGEMENT, VERDICT
from tests.bench.report import progress
from tests.support import postgres
from tests.support.servers import App, Clock

TARGET = 2.0
AGENTS = [f"agent-{number}" for number in range(10)]
BEHIND, CAUGHT_UP = AGENTS[:2]
READS = [(name, path) for path in ("/api/inbox", "/api/brief") for name in ("lead", BEHIND, CAUGHT_UP)]
_RENEWALS = 14
_EVENTS_AT_ONCE = 10_000


def claim(uow, thread_id, holder, ttl_seconds):
    wanted = rules.Claim((f"thread:{thread_id}",), None, holder, "exclusive", ttl_seconds)
    return uow.need(LEASES, grant_claim(uow, wanted))


def work(uow, number):
    """One thread's life. Texts are short, since indexing them for search is most of a write and none of these reads."""
    thread_id, kind, title = new_id(ids.THREAD), number % 100, f"Case {number % 1000}"
    agent, other = AGENTS[(number + number // 100) % 10], AGENTS[(number + number // 100 + 1) % 10]

    def said(kind, body):
        return {"thread_id": thread_id, "comment_id": new_id(kind), "content": Remark(body)}

    text = Text(body=title, sha256=sha256(title.encode()).hexdigest(), verdict=VERDICT)
    post = {"topic": "backlog", "supersedes": None, "cites": (), "judgement": JUDGEMENT, "content": text}
    uow.emit("lead", ThreadPosted(thread_id=thread_id, **post))
    if kind >= 90:
        return
    if kind >= 80:
        claim(uow, thread_id, other, 1)
        uow.now = Now(uow.now.wall + SECOND)
    lease = claim(uow, thread_id, agent, 3600)
    for _ in range(_RENEWALS):
        uow.now = Now(uow.now.wall + 1000)
        uow.emit(agent, rules.renew(lease, agent, uow.now))
    uow.emit(agent, rules.report(lease, agent, "working", "Half way.", uow.now))
    uow.emit(other, ThreadCommented(**said(ids.COMMENT, "Agreed.")))
    if kind <= 20:
        asked = QuestionAsked(**said(ids.QUESTION, "Which?"), to=None)
        uow.emit(agent, asked)
        if kind == 20:
            uow.emit(agent, rules.release(lease, agent, uow.now))
            return
        uow.emit("lead", QuestionAnswered(**said(ids.COMMENT, "Both."), question_id=asked.comment_id, asker=agent))
    uow.emit(agent, rules.report(lease, agent, "done", None, uow.now))


def fill(app, events):
    for name in ("lead", *AGENTS):
        app.join(name)
    workspace, number, seq = app.admin.whoami().workspace_id, 0, 0
    while seq < events:
        with app.database.writing(maintenance=True) as connection, app.store.locked(connection, workspace) as uow:
            while uow.seq < min(events, seq + _EVENTS_AT_ONCE):
                work(uow, number)
                number += 1
        seq, app.clock.instant = uow.seq, uow.now.wall
    for name in AGENTS:
        app.join(name).claim_next()
    app.join(CAUGHT_UP).ack(max(seq - 2000, 0))
    return seq


def main(given=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args(given)
    sizes, clients = (arguments.small, arguments.large), {}
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(postgres.Cluster()) if arguments.postgres else None
        for size in sizes:
            app = stack.enter_context(App(cluster.new_database() if cluster else f"sqlite:///{folder}/{size}", Clock()))
            began = time.perf_counter()
            progress(f"built {fill(app, size):,} events in {time.perf_counter() - began:.0f} s")
            if cluster:  # As autovacuum would have, in the time that so many events really take.
                with app.database.writing(maintenance=True) as connection:
                    connection.exec_driver_sql("ANALYZE")
            for name, path in READS:
                clients[name, path, size] = http = app.http(name)
                answer = http.get(path).raise_for_status().json()
                assert answer.get("items") or answer["inbox"], f"{path} has nothing for {name}"
                http.event_hooks["response"].clear()
        taken = {each: [] for each in sorted(clients)}
        for _ in range(arguments.requests):
            for (name, path, size), times in taken.items():
                times.append(clients[name, path, size].get(path).raise_for_status().elapsed.total_seconds() * 1000)
    ratios = []
    for name, path in READS:
        small, large = (statistics.median(taken[name, path, size]) for size in sizes)
        ratios.append(large / small)
        print(f"{path} of {name}: {small:.1f} ms, and on the long log {large:.1f} ms, ratio {ratios[-1]:.2f}")
    print(f"target: at most {TARGET}")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
