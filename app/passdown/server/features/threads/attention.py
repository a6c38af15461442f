"""Finding the threads that need attention, without reading them all."""

from collections.abc import Sequence

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.evidence import _citations as citations
from passdown.server.features.evidence.citation_index import invalidated_threads
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads.board_states import States
from passdown_domain.access import Caller
from passdown_domain.limits import limit
from passdown_domain.threads.attention import Concern, concerns, unfinished
from passdown_domain.threads.events import ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Thread

_REPLIES_EXAMINED = limit("attention_examined_max_replies", 20)


def needing(snapshot: Snapshot, caller: Caller, states: States, most: int) -> dict[str, list[Concern]]:
    """Threads with their concerns: those with the most first, and among equals the oldest."""
    found = [*states.first("blocked", most), *threads.changing_hands(snapshot, most)]
    if snapshot.as_of is not None:
        found += [*states.first("claimed", most), *states.first("open", most)]
    overtaken = invalidated_threads(snapshot, None, snapshot.as_of is None, None, most)
    examined = {each.id: each for each in (*found, *overtaken) if unfinished(each)}
    if snapshot.as_of is not None:  # The index of citations knows only the present.
        overtaken = _citing_invalidated(snapshot, caller, list(examined.values()))
    stale = {thread.id for thread in overtaken}
    judged = [(thread, concerns(thread, thread.id in stale, snapshot.now)) for thread in examined.values()]
    judged.sort(key=lambda pair: (-len(pair[1]), pair[0].posted_seq))
    return {thread.id: some for thread, some in judged if some}


def _citing_invalidated(snapshot: Snapshot, caller: Caller, some: Sequence[Thread]) -> list[Thread]:
    seqs = [thread.posted_seq for thread in some]
    for thread in some:
        seqs += [reply.seq for reply in threads.replies(snapshot, thread, None, _REPLIES_EXAMINED, descending=True)]
    events = [entry.event() for entry in log.load(snapshot, seqs)]
    cited = [
        (each.thread_id, cite)
        for each in events
        if isinstance(each, ThreadPosted | ThreadReplied)
        for cite in each.cites
    ]
    standings = citations.standings(snapshot, caller, list({cite for _, cite in cited}))
    invalidated = {each.id for each in standings if each.standing == "invalidated"}
    return snapshot.get_many(threads.THREADS, {thread_id for thread_id, cite in cited if cite in invalidated})
