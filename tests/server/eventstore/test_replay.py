"""The guarantee `replayable`: after any sequence of commands, rebuilt projections equal the live ones."""

import asyncio
import random
from collections import Counter
from contextlib import closing

import pytest
from sqlalchemy import select

from passdown.server.app import PROJECTIONS, open_store
from passdown.server.eventstore.tables import heads
from passdown.server.features.audit.commands import withdraw_event
from passdown.server.features.identity.commands import add_participant, revoke_participant, rotate_token
from passdown.server.features.leases.commands import (
    accept_offer,
    claim_lease,
    decline_offer,
    offer_lease,
    release_lease,
    renew_lease,
    report_status,
    revoke_lease,
)
from passdown.server.features.planning.commands import claim_next
from passdown.server.features.threads.commands import close_thread, post_thread, reopen_thread, reply_to_thread
from passdown.server.features.topics.commands import define_topic
from passdown.server.runtime.context import create_context
from passdown.wire import leases as lease_wire
from passdown.wire import threads as thread_wire
from passdown.wire.common import Empty
from passdown.wire.participants import NewParticipant
from passdown.wire.planning import NextLease
from passdown.wire.topics import Topic
from passdown_domain.errors import Refusal
from tests.support.servers import ADMIN_TOKEN, App
from tests.support.texts import HANDOFF, REPLY

NAMES = ("admin", "ada", "bo", "cy")


class Team:
    """Issues random commands, most of which make sense."""

    def __init__(self, app, seed):
        self.app, self.random = app, random.Random(seed)
        self.threads, self.leases, self.seq = ["th_none"], [("admin", "ls_none")], 1

    async def act(self):
        pick = self.random.choice
        holder, lease = pick(self.leases[-4:])
        name = pick((holder, holder, pick(NAMES)))
        call, thread = (
            await create_context(self.app.node, self.app.tokens[name], str(self.random.random())),
            pick(self.threads[-5:]),
        )
        resources = self.random.sample(
            [f"thread:{thread}", "name:a", "name:b", "path:src/", "path:**/*.py", "path:x"], pick((1, 1, 2))
        )
        claim = lease_wire.NewLease(
            resources=resources, ttl_seconds=pick((5, 60)), mode=pick(("exclusive", "exclusive", "shared"))
        )
        status = lease_wire.NewStatus(
            state=pick(("working", "blocked", "done", "abandoned")), note=pick((None, "a note"))
        )
        function, *arguments = pick(
            [
                (
                    post_thread,
                    "handoffs",
                    thread_wire.NewPost(body=HANDOFF, keywords=["a"], supersedes=pick((None, None, thread))),
                ),
                (reply_to_thread, thread, thread_wire.NewReply(body=REPLY, lease_id=pick((None, lease)))),
                (close_thread, thread, thread_wire.Closing(note="no use")),
                (reopen_thread, thread, thread_wire.Reopening()),
                (withdraw_event, self.random.randint(1, self.seq), thread_wire.Withdrawal()),
                *[(claim_lease, claim)] * 3,
                (claim_next, NextLease(ttl_seconds=20)),
                (renew_lease, lease, lease_wire.Renewal()),
                (release_lease, lease, Empty()),
                (report_status, lease, status),
                *[(offer_lease, lease, lease_wire.Offer(to="admin")), (accept_offer, lease, Empty())] * 2,
                (decline_offer, lease, Empty()),
                (revoke_lease, lease, lease_wire.Revocation(reason="stuck")),
                (add_participant, NewParticipant(name=f"agent-{self.random.randint(2, 5)}", role="member")),
                (pick((revoke_participant, rotate_token)), f"agent-{self.random.randint(2, 5)}", Empty()),
                (define_topic, "notes", Topic(tagline=pick("ab"))),
            ]
        )
        try:
            answer = await function(call, *arguments)
        except Refusal:
            return
        self.seq = max(self.seq, getattr(answer, "seq", 0))
        if function is post_thread:
            self.threads.append(answer.id)
        if isinstance(answer, lease_wire.Lease):
            self.leases.append((answer.holder, answer.id))

    async def work(self, rounds):
        for _ in range(rounds):
            await asyncio.gather(*(self.act() for _ in range(self.random.choice((1, 1, 6)))))
            self.app.clock.move(self.random.choice((0, 0.5, 0.5, 1, 1, 2, 2, 7, -3, -3600, 3600)))
            if self.random.random() < 0.1:
                await self.app.node.sweeper.sweep()


def projections(connection):
    return {table.name: set(connection.execute(select(table))) for table in (heads, *PROJECTIONS.tables)}


@pytest.mark.parametrize("seed", range(2))
def test_a_replay_equals_the_live_projections(app, seed):
    for name in NAMES:
        app.join(name)
    app.run(Team(app, seed).work(250))
    kinds = Counter(event.type for event in app.events())
    assert len(kinds) >= 18, f"the commands should reach most kinds of event: {kinds}"

    with app.database.writing() as connection:
        live = projections(connection)
        app.store.rebuild(connection, app.admin.whoami().workspace_id)
        assert projections(connection) == live


def test_a_rebuild_on_postgres_does_not_pass_the_rows_that_it_has_deleted(cluster):
    count = 2000
    with App(cluster.new_database()) as app:

        async def claim(number):
            await claim_lease(
                await create_context(app.node, ADMIN_TOKEN), lease_wire.NewLease(resource=f"name:{number}")
            )

        async def claim_all():
            for start in range(0, count, 500):
                await asyncio.gather(*map(claim, range(start, start + 500)))

        app.run(claim_all())
        workspace = app.admin.whoami().workspace_id
        with closing(open_store(app.database_url)) as store, store.upgraded() as connection:
            store.rebuild(connection, workspace)
            read = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE starts_with(relname, 'slots')"
            assert count <= connection.exec_driver_sql(read).scalar_one() <= 5 * count
