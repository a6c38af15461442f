"""Finding the threads that need attention, without reading them all."""

from collections.abc import Sequence

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.evidence.citation_index import invalidated_threads
from passdown.server.features.evidence.queries import standings
from passdown.server.features.threads.board_states import States
from passdown.server.features.threads.lookups import troubled
from passdown.server.features.threads.projection import THREADS, replies_of
from passdown_domain.access import Caller
from passdown_domain.events import decode
from passdown_domain.limits import limit
from passdown_domain.threads.attention import Concern, concerns
from passdown_domain.threads.events import ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Thread

_REPLIES_EXAMINED = limit("attention_examined_max_replies", 20)


def needing_attention(view: ReadView, caller: Caller, states: States, most: int) -> dict[str, list[Concern]]:
    """Threads with their concerns: the stranded first, then those with the most, and among equals the oldest."""
    found = [*states.first("blocked", most), *troubled(view, most)]
    if view.as_of is not None:
        found += [*states.first("claimed", most), *states.first("open", most)]
    overtaken = invalidated_threads(view, None, view.as_of is None, None, most)
    examined = {each.id: each for each in (*found, *overtaken) if not each.finished}
    if view.as_of is not None:  # The index of citations knows only the present.
        overtaken = _citing_invalidated(view, caller, list(examined.values()))
    stale = {thread.id for thread in overtaken}
    judged = [(thread, concerns(thread, thread.id in stale, view.now)) for thread in examined.values()]
    judged.sort(key=lambda pair: ("stranded" not in pair[1], -len(pair[1]), pair[0].posted_seq))
    return {thread.id: some for thread, some in judged if some}


def _citing_invalidated(view: ReadView, caller: Caller, some: Sequence[Thread]) -> list[Thread]:
    seqs = [thread.posted_seq for thread in some]
    for thread in some:
        seqs += [reply.seq for reply in replies_of(view, thread, None, _REPLIES_EXAMINED, descending=True)]
    events = [decode(entry) for entry in log.load(view, seqs)]
    cited = [
        (each.thread_id, cite)
        for each in events
        if isinstance(each, ThreadPosted | ThreadReplied)
        for cite in each.cites
    ]
    cited += [(thread.id, cite) for thread in some for cite in thread.status_cites]
    stands = standings(view, caller, list({cite for _, cite in cited}))
    invalidated = {each.id for each in stands if each.standing == "invalidated"}
    return view.get_many(THREADS, {thread_id for thread_id, cite in cited if cite in invalidated})
