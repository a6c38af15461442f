"""A thread's page, and an artifact's."""

from contextlib import suppress
from urllib.parse import quote

import msgspec
from litestar.response.base import ASGIResponse
from msgspec.structs import asdict, replace

from passdown.server.features.artifacts.queries import get_artifact
from passdown.server.features.conversation import queries as conversation
from passdown.server.features.evidence.queries import get_standings, list_observations
from passdown.server.features.identity.queries import list_participants
from passdown.server.features.threads.queries import get_thread_with_actions
from passdown.server.features.threads.timelines import get_timeline
from passdown.server.runtime.context import RequestContext
from passdown.server.web import charts
from passdown.server.web.rendering import redirect
from passdown.server.web.threads import buttons, writing
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.wording import url
from passdown.wire.common import PAGE_DEFAULT, Paged
from passdown.wire.conversation import Commented, Conversation, TimelineEntry, TimelineQuery
from passdown.wire.evidence.observations import Observation, ObservationQuery
from passdown.wire.threads import Posted, RepliesQuery, Thread
from passdown_domain.access import Right
from passdown_domain.artifacts.encoding import artifact_text
from passdown_domain.errors import NotFound
from passdown_domain.limits import limit

_NAMES_MAX = limit("page_suggested_max_names", 200)
_RUNS_MAX = limit("page_suggested_max_runs", 20)


async def _thread(visit: Visit) -> ASGIResponse:
    """What was said last comes first from the query, and is shown in the order in which it was written."""
    context, query = visit.context, replace(visit.query(RepliesQuery), limit=PAGE_DEFAULT, order="desc")
    await visit.at(query.as_of)
    thread, actions = await get_thread_with_actions(context, visit.id, replace(query, limit=1))
    said = await conversation.get_timeline(
        context, thread.id, msgspec.convert(query, TimelineQuery, from_attributes=True)
    )
    awaited = await _awaited(context, thread)
    entries = sorted({each.seq: each for each in (*awaited, *said.items)}.values(), key=lambda each: each.seq)
    cites = [*thread.post.cites, *(cite for each in entries for cite in each.cites)]
    cited = await get_standings(context, cites, query.as_of)
    timeline, artifact = await get_timeline(context, thread.id, query.as_of), None
    if thread.post.artifact:
        with suppress(NotFound):
            artifact = await _text_of(context, thread.post.artifact)
    visit.caption(
        threads=[thread.supersedes, thread.superseded_by, *(each.id for each in thread.waiting_on)],
        notes=[*_notes_beside(thread), *(each.revocation.seq for each in timeline.tenures if each.revocation)],
    )
    return await visit.show(
        "thread/thread.html",
        thread=thread,
        entries=entries,
        awaited={each.id for each in awaited},
        earlier=said.next,
        paged=query.cursor is not None,
        cited={each.id: each for each in cited},
        actions=actions,
        colleagues=await _colleagues(context) if actions else (),
        runs=await _latest_runs(context) if actions else (),
        artifact=artifact,
        timeline=timeline,
        lanes=charts.lanes(timeline),
        rubric=await writing.rubric(context, thread.topic, "reply"),
    )


async def _awaited(context: RequestContext, thread: Thread) -> list[TimelineEntry]:
    """A link to an open question or a submission must find it, however much has been said since."""
    talk = thread.conversation or Conversation()
    found = [msgspec.convert(asdict(each) | {"kind": "question"}, TimelineEntry) for each in talk.open]
    if (last := talk.submission) and last.outcome == "pending":
        found.append((await conversation.get_comment(context, last.id)).as_entry())
    return found


def _notes_beside(thread: Thread) -> list[int]:
    """The events whose notes are shown outside the timeline, where nothing else says that they are withdrawn."""
    plan = thread.plan
    endings = [each.ending for each in (plan.parent, *plan.after, *plan.children) if each] if plan else []
    submissions = [each.submitted for each in endings if each]
    return [each.seq for each in (thread.status, plan and plan.reopened, *endings, *submissions) if each]


async def _colleagues(context: RequestContext) -> list[str]:
    """Names to suggest. Any other can be typed."""
    known = (await list_participants(context, Paged(limit=_NAMES_MAX))).items
    working = [each.name for each in known if each.role in Right.WORK.value and not each.revoked_at]
    return [name for name in working if name != context.caller.name]


async def _latest_runs(context: RequestContext) -> list[Observation]:
    """Runs to suggest. Any other is cited by its id."""
    latest = (await list_observations(context, ObservationQuery(order="desc", limit=_RUNS_MAX))).items
    return [each for each in latest if each.run and not each.withdrawn]


async def _act(visit: Visit) -> ASGIResponse:
    """The address names what has changed, which takes the keyboard's focus there."""
    done = await buttons.press(visit.context, visit.id, visit.form)
    if isinstance(done, Commented) and done.warnings:
        visit.warnings = done.warnings
        return await _thread(visit)
    anchor = done.id if isinstance(done, Posted | Commented) else visit.form.id("anchor") or "holder"
    return redirect(f"{url('threads', visit.id)}#{quote(anchor)}")


async def _artifact(visit: Visit) -> ASGIResponse:
    return await visit.show("thread/artifact.html", sha256=visit.id, text=await _text_of(visit.context, visit.id))


async def _text_of(context: RequestContext, sha256: str) -> str:
    return artifact_text(await get_artifact(context, sha256), "The artifact")


HANDLERS = (page("/threads/{id}", _thread), action("/threads/{id}", _act, _thread), page("/artifacts/{id}", _artifact))
