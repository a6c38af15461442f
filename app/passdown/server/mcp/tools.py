"""What each tool does: it decodes its arguments, and calls the service function that the route calls."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from passdown.local.identity import reduced
from passdown.mcp import catalogue, results
from passdown.mcp.results import Document, Result
from passdown.server.features.audit import holder
from passdown.server.features.audit import queries as events
from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.evidence import queries as observations
from passdown.server.features.leases import commands as leases
from passdown.server.features.leases import queries as lease_views
from passdown.server.features.search import queries as discovery
from passdown.server.features.threads import commands as threads
from passdown.server.features.threads import queries as thread_views
from passdown.server.features.threads import resuming
from passdown.server.features.topics import judging
from passdown.server.runtime.context import Call
from passdown.server.runtime.decoding import decode_json
from passdown.wire.artifacts import DiscoveryQuery, ResumeQuery
from passdown.wire.audit import HolderQuery
from passdown.wire.common import Empty, Past, Request
from passdown.wire.events import EventQuery
from passdown.wire.evidence import ApparatusQuery, NewObservation, ObservationQuery
from passdown.wire.leases import NewLease, NewStatus, NextLease
from passdown.wire.threads import Check, NewPost, NewReply, RepliesQuery
from passdown_domain.artifacts.candidates import digest_named
from passdown_domain.errors import NotFound, invalid
from passdown_domain.idempotency import valid_key

R = TypeVar("R", bound=Request)

# No more than this many of anything fit in a result, so more are not read.
_FIT_AT_MOST = 64


async def use(call: Call, name: str, raw: bytes) -> Result:
    """Carry out a participant's call. `raw` is its arguments as they were sent."""
    if name not in catalogue.TOOLS:
        raise NotFound(f"There is no such tool. These are: {', '.join(catalogue.TOOLS)}.")
    asked: Any = decode_json(raw, catalogue.TOOLS[name].arguments)
    if (key := getattr(asked, "idempotency_key", None)) is not None:
        call.key = valid_key(key)
    if getattr(asked, "full", False):
        return Result(results.encoded(await _answer(call, name, asked)))
    if hasattr(asked, "limit"):
        document = await _fitting_page(call, name, asked)
    else:
        document = await _answer(call, name, asked)
    return Result(results.fitted(document, _remedy(asked, document)))


async def _fitting_page(call: Call, name: str, asked: Any) -> Document:
    """A page that is too long is read again with fewer items, since its cursor would pass over any that were cut."""
    limit = min(asked.limit, _FIT_AT_MOST)
    while True:
        document = await _answer(call, name, replace(asked, limit=limit))
        size = results.size(document)
        if size < results.BYTES_MAX or limit == 1:
            return document
        limit = max(1, limit * results.BYTES_MAX // (size + 1))


async def _answer(call: Call, name: str, asked: Request) -> Document:
    document = results.marked(await _TOOLS[name](call, asked))
    if "next" in document.get("replies", document):
        return results.leaving_out(document, "The next page: call again with `next` as `cursor`.")
    if document.get("more"):
        return results.leaving_out(document, "Further candidates: give other words, or a higher `limit` and `full`.")
    return document


def _remedy(asked: Request, document: Document) -> str:
    if hasattr(asked, "full"):
        return "For all of it, call again with `full`: true."
    if "fence" in document:
        return "For all of it, call `show` with this `id` and `full`: true."
    return "Mend what is shown, and call `check` for the rest."


def _as(kind: type[R], asked: Request, *spent: str) -> R:
    """The route's own request, made of what the tool has not `spent`. An argument that it cannot take is refused."""
    given = msgspec.to_builtins(asked)
    kept = {name: value for name, value in given.items() if name not in (*spent, "idempotency_key", "full")}
    return decode_json(msgspec.json.encode(kept), kind)


def _paged(kind: type[R], asked: Any, *spent: str) -> R:
    """The same for a list, where a tool's default `limit` is not the route's."""
    return replace(_as(kind, asked, *spent), limit=asked.limit)


async def _resume(call: Call, asked: catalogue.Resume) -> object:
    query = ResumeQuery(full=asked.full)
    if digest := digest_named(asked.id):
        found = await resuming.resume_artifact(call, digest, query)
    else:
        found = await resuming.resume_thread(call, asked.id.removeprefix("thread:"), query)
    # The marks say which parts are untrusted, and the flag has the same name as they do.
    return {name: value for name, value in msgspec.structs.asdict(found).items() if name != results.UNTRUSTED}


async def _show(call: Call, asked: catalogue.Show) -> object:
    name = asked.id.strip().removeprefix("thread:")
    if name.startswith("th_"):
        thread = msgspec.to_builtins(await thread_views.get(call, name, _paged(RepliesQuery, asked, "id")))
        # How a post was judged is no help in continuing it, and quotes it again.
        del thread["post"]["verdict"], thread["post"]["judgement"]
        return thread
    past = _as(Past, asked, "id", "repository", "limit")
    if name.startswith("ls_"):
        return await lease_views.get(call, name, past)
    if name.startswith("ob_"):
        return await observations.get(call, name, past)
    if ":" not in name:  # It would be taken for a file, which nobody holds.
        raise invalid("id", "must start with th_, ls_, ob_, path: or name:. For an artifact, call `resume`.")
    found = await holder.find(call, HolderQuery(resource=name, at=past.as_of, repository=_repository(asked.repository)))
    return {"held": bool(found.leases), **msgspec.structs.asdict(replace(found, lease=None, status=None))}


async def _claim(call: Call, asked: catalogue.Claim) -> object:
    if not asked.next:
        resource = asked.resource and _resource(asked.resource)
        named = replace(asked, resource=resource, resources=asked.resources and [*map(_resource, asked.resources)])
        _require_repository_for_paths(asked)
        return await leases.claim(call, _as(NewLease, replace(named, repository=_repository(asked.repository))))
    lease = await leases.claim_next(call, _as(NextLease, asked, "next"))
    return lease or {"active": False, "detail": "No open thread matches, so nothing was claimed."}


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
    """Every spelling of a remote's URL gives the name that the commands use."""
    name = (typed or "").strip()
    return None if name == catalogue.NO_REPOSITORY else reduced(name) or name or None


def _resource(typed: str) -> str:
    """A thread's id stands for the thread, as it does for every other tool."""
    return f"thread:{typed}" if typed.startswith("th_") else typed


async def _observations(call: Call, asked: catalogue.Observations) -> object:
    if asked.of == "apparatus":
        return await apparatus.listed(call, _paged(ApparatusQuery, asked, "of"))
    return await observations.listed(call, _paged(ObservationQuery, asked))


_TOOLS: dict[str, Callable[[Call, Any], Awaitable[object]]] = {
    "check": lambda call, asked: judging.check(call, asked.topic, _as(Check, asked, "topic")),
    "post": lambda call, asked: threads.post(call, asked.topic, _as(NewPost, asked, "topic")),
    "reply": lambda call, asked: threads.reply(call, asked.thread_id, _as(NewReply, asked, "thread_id")),
    "find": lambda call, asked: discovery.discover(call, _paged(DiscoveryQuery, asked)),
    "resume": _resume,
    "show": _show,
    "claim": _claim,
    "status": lambda call, asked: leases.report(call, asked.lease_id, _as(NewStatus, asked, "lease_id")),
    "release": lambda call, asked: leases.release(call, asked.lease_id, Empty()),
    "history": lambda call, asked: events.listed(call, _paged(EventQuery, asked)),
    "observations": _observations,
    "observe": lambda call, asked: observations.report(call, _as(NewObservation, asked)),
}
