"""Finding threads and artifacts by their words."""

from collections.abc import Iterable, Iterator
from itertools import islice

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.artifacts.projection import ARTIFACTS
from passdown.server.features.artifacts.queries import open_artifact
from passdown.server.features.identity.projection import participant_named
from passdown.server.features.search.projection import Index
from passdown.server.features.threads.lookups import ThreadFilter, find_threads
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.threads.queries import present_summaries
from passdown.server.runtime.context import RequestContext
from passdown.wire import artifacts as wire
from passdown.wire.threads import ThreadSummary
from passdown_domain import ids
from passdown_domain.access import Caller, Right
from passdown_domain.artifacts.candidates import digest_named
from passdown_domain.artifacts.discovery import NEWEST, candidate, described, freshness
from passdown_domain.artifacts.drift import counted
from passdown_domain.artifacts.orientation import read_source
from passdown_domain.clock import to_datetime, to_instant
from passdown_domain.limits import limit
from passdown_domain.search.query import parse_query
from passdown_domain.search.ranking import Match, look_up

_EXAMINED_MAX = limit("discovery_examined_max_matches", 2000)


async def discover(context: RequestContext, query: wire.DiscoveryQuery) -> wire.Discovery:
    return await context.read(Right.READ, lambda view: shortlist(view, context.caller, query))


def shortlist(view: ReadView, caller: Caller, query: wire.DiscoveryQuery) -> wire.Discovery:
    words = parse_query(query.q, "q")
    index = Index(view)
    if query.q.strip():
        matches = look_up(words, index.holders, index.extent.documents)
    else:
        matches = (Match(number, 0, [NEWEST]) for number in reversed(range(index.extent.next_number)))
    best, more = _best_of_each(view, index, matches, query.limit)
    found = _with_named(view, query.q, best, query.limit + 1)
    best, more = dict(islice(found.items(), query.limit)), more or len(found) > query.limit
    summaries = {each.id: each for each in present_summaries(view, caller, view.get_many(THREADS, best))}
    candidates = [
        _thread(view, summaries[name], match) if name in summaries else _artifact(view, caller, name, match)
        for name, match in best.items()
    ]
    return wire.Discovery(
        candidates=candidates,
        selection_required=bool(candidates),
        more=more,
        searched=f"the posts, replies, comments and artifact headers of the workspace {view.head.name} "
        f"({counted(index.extent.documents, 'text')})",
    )


def _with_named(view: ReadView, sought: str, by_words: dict[str, Match], most: int) -> dict[str, Match]:
    """A thread whose id is sought comes before those matches, and an author's latest threads after them."""
    named = view.get_many(THREADS, ids.THREAD.found_in(sought)[:most])
    author = participant_named(view, sought.strip().removeprefix("@"))
    theirs = find_threads(view, ThreadFilter(author=author.name), None, most, descending=True) if author else []
    found = {each.id: Match(0, 0, ["its id"]) for each in named}
    by_author = {each.id: Match(0, 0, ["its author"]) for each in theirs if not each.withdrawn}
    for name, match in (*by_words.items(), *by_author.items()):
        found.setdefault(name, match)
    return found


def _best_of_each(view: ReadView, index: Index, matches: Iterator[Match], most: int) -> tuple[dict[str, Match], bool]:
    """The best match of each handoff, and whether there are more. A thread may match many times over."""
    best: dict[str, Match] = {}
    examined = 0
    while some := list(islice(matches, min(most + 1 + examined, 500))):
        for name, match in _by_handoff(view, index, some):
            if name not in best and len(best) == most:
                return best, True
            best.setdefault(name, match)
        examined += len(some)
        if examined >= _EXAMINED_MAX:
            return best, next(matches, None) is not None
    return best, False


def _by_handoff(view: ReadView, index: Index, matches: list[Match]) -> Iterable[tuple[str, Match]]:
    """An artifact that a post attaches is found as that post's thread."""
    owners = index.owners(match.position for match in matches)
    published = view.get_many(ARTIFACTS, filter(digest_named, owners.values()))
    attached = {artifact.sha256: artifact.thread_id for artifact in published}
    for match in matches:
        if (owner := owners.get(match.position)) is None:
            continue
        if thread_id := attached.get(owner):
            yield thread_id, match._replace(reasons=[f"{reason} (its artifact)" for reason in match.reasons])
        else:
            yield owner, match


def _thread(view: ReadView, thread: ThreadSummary, match: Match) -> wire.Candidate:
    return wire.Candidate(
        id=thread.id,
        kind="thread",
        title=thread.label,
        state=thread.state,
        superseded_by=thread.superseded_by,
        holder=thread.holder,
        topic=thread.topic,
        author=thread.author,
        updated_at=thread.updated_at,
        score=match.score,
        match_reasons=match.reasons,
        freshness=freshness(to_instant(thread.posted_at), view.now.wall),
    )


def _artifact(view: ReadView, caller: Caller, digest: str, match: Match) -> wire.Candidate:
    _, seen, raw = open_artifact(view, caller, digest)
    found = candidate(digest, described(read_source(raw, digest)), match, view.now.wall, None)
    return wire.Candidate(
        id=digest,
        kind="artifact",
        title=found.title or "(untitled)",
        state=None,
        superseded_by=None,
        holder=None,
        topic=None,
        author=seen.entry.actor,
        updated_at=to_datetime(seen.entry.at),
        score=match.score,
        match_reasons=match.reasons,
        freshness=found.freshness if found.created_at else freshness(seen.entry.at, view.now.wall),
    )
