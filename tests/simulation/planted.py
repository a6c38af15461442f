"""Faults to plant in the product, to show that the checker can fail. Each is a patch, so the product has no switch."""

import asyncio
import time
from contextlib import suppress
from unittest.mock import patch

from msgspec.structs import replace
from sqlalchemy import text

from passdown.server.eventstore.databases.base import Database, StorageFault
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.audit import queries as audit
from passdown.server.features.inbox import queries as inbox
from passdown.server.features.inbox.commands import acknowledge_notices
from passdown.server.features.leases import granting
from passdown.server.features.planning.waiting import ReadyLines
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads import resuming
from passdown.server.runtime import idempotency
from passdown.wire.inbox import Acknowledgement
from passdown_domain.evidence import tools
from passdown_domain.inbox import notices
from passdown_domain.leases import line, rules
from passdown_domain.planning import propagation
from passdown_domain.threads.state import Inherited, Thread
from passdown_domain.withdrawals import ContentWithdrawn

PLANTS, CAUGHT_AS = {}, {}


def _breaks(guarantee):
    def register(plant):
        name = plant.__name__.replace("_", "-")
        PLANTS[name], CAUGHT_AS[name] = plant, guarantee
        return plant

    return register


def _around(owner, name, wrapper):
    """`wrapper` is given the real function, and then its arguments."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *arguments: wrapper(real, *arguments))


@_breaks("one-holder")
def paths_compared_as_text():
    def only_the_very_same(rivals, view, claim, budget):
        return ((slot, lease) for slot, lease in rivals(view, claim, budget) if slot.resource in claim.resources)

    return _around(granting, "rivals", only_the_very_same)


@_breaks("fenced")
def no_fence_check():
    return patch.object(rules, "require_valid", lambda lease, now: None)


@_breaks("fair")
def no_line():
    return patch.object(line, "last_ahead", lambda whole, place: None)


@_breaks("durable")
def answer_without_commit():
    async def whatever_the_commit_did(write, database, work):
        results = []
        with suppress(StorageFault):
            await write(database, lambda connection: results.append(work(connection)))
        if not results:
            raise StorageFault("it never began")
        return results[0]

    return _around(Database, "write", whatever_the_commit_did)


@_breaks("once")
def keys_forgotten():
    return patch.object(idempotency, "recorded", lambda view, caller, key: None)


@_breaks("gapless")
def page_starts_late():
    def one_further(narrowed, view, query):
        return narrowed(view, replace(query, after=query.after and query.after + 1))

    return _around(audit, "narrowed", one_further)


@_breaks("append-only")
def withdrawal_erases():
    def and_erase(emit, uow, actor, *events):
        emit(uow, actor, *events)
        for withdrawn in (each for each in events if isinstance(each, ContentWithdrawn)):
            guards = text("SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'contents'")
            for guard in uow.execute(guards).scalars().all():
                uow.execute(text(f"DROP TRIGGER {guard}"))
            uow.execute(text("UPDATE contents SET salt = zeroblob(32) WHERE seq = :seq"), {"seq": withdrawn.seq})

    return _around(UnitOfWork, "emit", and_erase)


@_breaks("replayable")
def projection_reads_the_clock():
    def stamped_now(begin, *arguments):
        return replace(begin(*arguments), updated_at=int(time.monotonic() * 1e6))

    return _around(threads, "begin", stamped_now)


@_breaks("task-scoped")
def estimates_shared():
    seen = {}

    def among_all(integrate, task, *arguments):
        seen.update({each.fact_id: each for each in task.estimates})
        return integrate(replace(task, estimates=tuple(seen.values())), *arguments)

    return _around(tools, "integrate", among_all)


@_breaks("read-only-resume")
def resume_marks_as_read():
    async def and_acknowledge(resume, context, *arguments):
        await acknowledge_notices(context, Acknowledgement(seq=1))
        return await resume(context, *arguments)

    return _around(resuming, "resume_thread", and_acknowledge)


@_breaks("ready-only")
def nothing_inherited():
    """A child does not wait for its ancestors' dependencies and dates."""
    return _around(propagation, "handed_down", lambda real, parent: Inherited(real(parent).ancestors))


@_breaks("ready-only")
def no_wait_for_people():
    return patch.object(Thread, "awaits_someone", False)


@_breaks("eventually-offered")
def dependants_forgotten():
    """Finishing a thread does not reach those that come after it."""
    return _around(propagation, "outcome", lambda real, thread: real(thread).replace("done", "pending"))


@_breaks("eventually-offered")
def waiters_never_woken():
    return patch.object(ReadyLines, "wait", lambda *arguments: asyncio.sleep(arguments[-1]))


@_breaks("told-once")
def holder_not_told():
    def as_if_unheld(of_thread, event, thread, now):
        return of_thread(event, replace(thread, hold=None), now)

    return _around(notices, "_of_thread", as_if_unheld)


@_breaks("told-once")
def last_notice_again():
    return _around(inbox, "read_position", lambda real, view, name: real(view, name) - 1)
