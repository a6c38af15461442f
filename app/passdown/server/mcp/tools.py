"""What each tool does: it decodes its arguments, and calls the command or query that the route calls."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from passdown.client.arguments import spaced
from passdown.mcp import catalogue, results
from passdown.mcp.habits import as_meant
from passdown.mcp.results import Document, Result
from passdown.server.features.audit.holder import find_holder
from passdown.server.features.audit.queries import list_events
from passdown.server.features.conversation.commands import submit_work
from passdown.server.features.conversation.presenting import briefer_conversation
from passdown.server.features.conversation.queries import get_comment, get_question
from passdown.server.features.evidence.commands import report_observation
from passdown.server.features.evidence.queries import get_observation, list_apparatus, list_observations
from passdown.server.features.inbox.brief import get_brief
from passdown.server.features.inbox.commands import acknowledge_notices
from passdown.server.features.inbox.queries import list_inbox
from passdown.server.features.leases.commands import claim_lease, release_lease, report_status
from passdown.server.features.leases.queries import get_lease
from passdown.server.features.planning.commands import claim_next, plan_thread
from passdown.server.features.planning.queries import get_outlook, get_plan
from passdown.server.features.search.queries import discover
from passdown.server.features.threads.commands import post_thread, reply_to_thread
from passdown.server.features.threads.queries import get_thread
from passdown.server.features.threads.resuming import resume_artifact, resume_thread
from passdown.server.features.topics.judging import check_draft
from passdown.server.mcp import conversation
from passdown.server.mcp.arguments import as_request
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.decoding import decode_json
from passdown.wire.artifacts import DiscoveryQuery, ResumeQuery
from passdown.wire.audit.events import EventQuery
from passdown.wire.audit.holders import HolderQuery
from passdown.wire.common import Empty, Past, Request
from passdown.wire.conversation import AnswerWait
from passdown.wire.evidence.observations import ApparatusQuery, NewObservation, ObservationQuery
from passdown.wire.inbox import Acknowledgement, InboxQuery
from passdown.wire.leases import NewLease, NewStatus
from passdown.wire.planning import Group, NextLease, Outlook, OutlookQuery, PlanChange, PlanTree
from passdown.wire.threads import Check, NewPost, NewReply, NewSubmission, RepliesQuery, ThreadSummary
from passdown_domain import ids
from passdown_domain.artifacts.candidates import digest_named
from passdown_domain.errors import NotFound, invalid
from passdown_domain.idempotency import valid_key

R = TypeVar("R", bound=Request)

# No more than this many of anything fit in a result, so more are not read.
_FIT_AT_MOST = 64
_IN_A_PLAN = ("seq", "id", "label", "state", "holder", "priority", "parent", "paths", "ready", "waiting_on", "warnings")


async def use(context: RequestContext, name: str, raw: bytes) -> Result:
    """Carry out a participant's call. `raw` is its arguments as they were sent."""
    if name not in catalogue.TOOLS:
        raise NotFound(f"There is no such tool. These are: {', '.join(catalogue.TOOLS)}.")
    asked: Any = await context.compute(
        len(raw), lambda: decode_json(as_meant(name, raw), catalogue.TOOLS[name].arguments)
    )
    if (key := getattr(asked, "idempotency_key", None)) is not None:
        context.key = valid_key(key)
    if getattr(asked, "full", False):
        return Result(results.encoded(await _answer(context, name, asked)))
    if hasattr(asked, "limit"):
        document = await _fitting_page(context, name, asked)
    else:
        document = await _answer(context, name, asked)
    return Result(results.fitted(document, _remedy(asked, document)))


async def _fitting_page(context: RequestContext, name: str, asked: Any) -> Document:
    """A page that is too long is read again with fewer items, since its cursor would pass over any that were cut."""
    limit = min(asked.limit, _FIT_AT_MOST)
    while True:
        document = await _answer(context, name, replace(asked, limit=limit))
        size = results.size(document)
        if size < results.BYTES_MAX or limit == 1:
            return document
        limit = max(1, limit * results.BYTES_MAX // (size + 1))


async def _answer(context: RequestContext, name: str, asked: Request) -> Document:
    document = results.marked(await _TOOLS[name](context, asked))
    if "next" in document.get("comments", ()):
        document = results.leaving_out(document, "More comments: call again with their `next` as `cursor`.")
    if "next" in document.get("replies", document):
        return results.leaving_out(document, "The next page: call again with `next` as `cursor`.")
    if document.get("more"):
        return results.leaving_out(document, "Further candidates: give other words, or a higher `limit` and `full`.")
    return document


def _remedy(asked: Request, document: Document) -> str:
    if hasattr(asked, "full"):
        return "For all of it, call again with `full`: true."
    if isinstance(asked, catalogue.Plan) or (document.get("active") is False and "id" not in document):
        return "For one thread's part of it, call `plan` or `show` with its `id`."
    if isinstance(asked, catalogue.Inbox):
        return "For all of it, call `show` with the `thread_id`."
    if "fence" in document:
        return "For all of it, call `show` with this `id` and `full`: true."
    return "Mend what is shown, and call `check` for the rest."


def _paged(kind: type[R], asked: Any, *spent: str) -> R:
    """`as_request` for a list, where a tool's default `limit` is not the route's."""
    return replace(as_request(kind, asked, *spent), limit=asked.limit)


async def _resume(context: RequestContext, asked: catalogue.Resume) -> object:
    query = ResumeQuery(full=asked.full)
    if digest := digest_named(asked.id):
        found = await resume_artifact(context, digest, query)
    else:
        found = await resume_thread(context, asked.id.removeprefix("thread:"), query)
    return _unflagged(found)


def _unflagged(answer: msgspec.Struct) -> Document:
    """The marks say which parts are untrusted, and an answer's own flag has the same name as they do."""
    return {name: value for name, value in msgspec.structs.asdict(answer).items() if name != results.UNTRUSTED}


async def _brief(context: RequestContext, asked: Empty) -> object:
    return _unflagged(await get_brief(context))


async def _inbox(context: RequestContext, asked: catalogue.Inbox) -> object:
    if asked.ack is not None:
        await acknowledge_notices(context, Acknowledgement(seq=asked.ack), "ack")
    return await list_inbox(context, _paged(InboxQuery, asked, "ack"))


async def _show(context: RequestContext, asked: catalogue.Show) -> object:
    name = asked.id.strip().removeprefix("thread:")
    if ids.THREAD.starts(name):
        found_thread = await get_thread(context, name, _paged(RepliesQuery, asked, "id"))
        if found_thread.conversation and not asked.full:  # The comments have it whole, and need the room.
            found_thread = replace(found_thread, conversation=briefer_conversation(found_thread.conversation, 200, 2))
        thread = msgspec.to_builtins(found_thread)
        # How a post was judged is no help in continuing it, and quotes it again.
        del thread["post"]["verdict"], thread["post"]["judgement"]
        thread["plan"].pop("waiting_on", None)  # The thread itself says it.
        return thread if thread["comment_count"] else thread | {"comments": None}
    elsewhere = ("id", "repository", "repository_aliases", "limit")
    if ids.QUESTION.starts(name):
        return await get_question(context, name, as_request(AnswerWait, asked, *elsewhere))
    past = as_request(Past, asked, *elsewhere)
    if ids.is_comment(name):
        return await get_comment(context, name)
    if ids.LEASE.starts(name):
        return await get_lease(context, name, past)
    if ids.OBSERVATION.starts(name):
        return await get_observation(context, name, past)
    if ":" not in name:  # It would be taken for a file, which nobody holds.
        raise invalid(
            "id", "must start with th_, qu_, cm_, su_, ls_, ob_, path: or name:. For an artifact, call `resume`."
        )
    repository, aliases = _repository(asked.repository), asked.repository_aliases
    found = await find_holder(
        context, HolderQuery(resource=name, at=past.as_of, repository=repository, repository_aliases=aliases)
    )
    return {"held": bool(found.leases), **msgspec.structs.asdict(replace(found, lease=None, status=None))}


async def _claim(context: RequestContext, asked: catalogue.Claim) -> object:
    if not asked.next:
        resource = asked.resource and _resource(asked.resource)
        named = replace(asked, resource=resource, resources=asked.resources and [*map(_resource, asked.resources)])
        _require_repository_for_paths(asked)
        return await claim_lease(
            context, as_request(NewLease, replace(named, repository=_repository(asked.repository)))
        )
    lease = await claim_next(context, as_request(NextLease, asked, "next"))
    if lease:
        return lease
    wanted = OutlookQuery(topic=asked.topic, keywords=spaced(asked.keywords), parent=asked.parent)
    return {"active": False, "detail": "Nothing was claimed.", **_briefly(await get_outlook(context, wanted))}


async def _status(context: RequestContext, asked: catalogue.Status) -> object:
    if asked.state == "submit":
        return await submit_work(context, asked.lease_id, as_request(NewSubmission, asked, "lease_id", "state"))
    return await report_status(context, asked.lease_id, as_request(NewStatus, asked, "lease_id"))


async def _plan(context: RequestContext, asked: catalogue.Plan) -> object:
    if both := [name for name in asked.clear or () if getattr(asked, name) is not msgspec.UNSET]:
        raise invalid("clear", f"names `{both[0]}`, which is also given a value. Keep one.")
    change = as_request(PlanChange, asked, "id", "clear", **dict.fromkeys(asked.clear or ()))
    if asked.id is None:
        if change != PlanChange():
            raise invalid("id", "is needed, to say whose plan changes.")
        return _briefly(await get_outlook(context, OutlookQuery()))
    thread_id = asked.id.strip().removeprefix("thread:")
    if change == PlanChange():
        return _briefly(await get_plan(context, thread_id))
    if change.repository:
        change = replace(change, repository=_repository(change.repository))
    return _briefly(await plan_thread(context, thread_id, change))


async def _post(context: RequestContext, asked: catalogue.Post) -> object:
    post = replace(as_request(NewPost, asked, "topic"), repository=_repository(asked.repository))
    return await post_thread(context, asked.topic, post)


def _briefly(answer: object) -> Any:
    """An answer with no more of each thread than a plan needs. `show` has the rest."""
    if isinstance(answer, ThreadSummary):
        return {name: getattr(answer, name) for name in _IN_A_PLAN if hasattr(answer, name)}
    if isinstance(answer, Group):
        return _briefly(msgspec.structs.asdict(answer)) if answer.count else None
    if isinstance(answer, Outlook | PlanTree):
        return _briefly(msgspec.structs.asdict(answer))
    if isinstance(answer, dict):
        return {name: _briefly(value) for name, value in answer.items()}
    return list(map(_briefly, answer)) if isinstance(answer, list) else answer


def _require_repository_for_paths(asked: catalogue.Claim) -> None:
    """The commands always name theirs, so a claim that names none would be granted beside them."""
    typed = [asked.resource or "", *(asked.resources or ())]
    if catalogue.names_a_path(typed) and not (asked.repository or "").strip():
        raise invalid(
            "repository",
            "is needed with a path, or the claim would keep nobody out. Give the URL of the git remote `upstream`, "
            "or else of `origin`, and the path from the repository's root.",
        )


def _repository(typed: str | None) -> str | None:
    return None if (typed or "").strip() == catalogue.NO_REPOSITORY else typed


def _resource(typed: str) -> str:
    """A thread's id stands for the thread, as it does for every other tool."""
    return f"thread:{typed}" if ids.THREAD.starts(typed) else typed


async def _observations(context: RequestContext, asked: catalogue.Observations) -> object:
    if asked.of == "apparatus":
        return await list_apparatus(context, _paged(ApparatusQuery, asked, "of"))
    return await list_observations(context, _paged(ObservationQuery, asked))


async def _observe(context: RequestContext, asked: catalogue.Observe) -> object:
    if asked.paths:
        raise invalid("paths", "needs a working copy, and the server has none. Use `passdown mcp`, or leave it out.")
    return await report_observation(context, as_request(NewObservation, asked, "paths"))


_TOOLS: dict[str, Callable[[RequestContext, Any], Awaitable[object]]] = {
    "brief": _brief,
    "inbox": _inbox,
    "check": lambda context, asked: check_draft(context, asked.topic, as_request(Check, asked, "topic")),
    "post": _post,
    "plan": _plan,
    "reply": lambda context, asked: reply_to_thread(context, asked.thread_id, as_request(NewReply, asked, "thread_id")),
    "comment": conversation.comment,
    "find": lambda context, asked: discover(context, _paged(DiscoveryQuery, asked)),
    "resume": _resume,
    "show": _show,
    "claim": _claim,
    "status": _status,
    "release": lambda context, asked: release_lease(context, asked.lease_id, Empty()),
    "history": lambda context, asked: list_events(context, _paged(EventQuery, asked)),
    "observations": _observations,
    "observe": _observe,
}
