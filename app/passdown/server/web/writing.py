"""The form for a post, and the findings that are shown while a post or a reply is typed."""

from typing import NamedTuple

from litestar.response.base import ASGIResponse

from passdown.server.features.threads.commands import post_thread
from passdown.server.features.topics.judging import check_draft
from passdown.server.features.topics.queries import get_topic, list_topics
from passdown.server.runtime.context import RequestContext
from passdown.server.web.rendering import html, redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.wording import url
from passdown.wire.common import PAGE_MAX, Name, Paged, Request
from passdown.wire.threads import Check, NewPost
from passdown.wire.topics import TopicQuery
from passdown_domain.access import Right, require
from passdown_domain.errors import NotFound, Refusal
from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.document import Kind, Rule


class Rubric(NamedTuple):
    rules: tuple[Rule, ...] = ()
    max_words: int | None = None


class _Start(Request, frozen=True, kw_only=True):
    topic: Name = str(HANDOFFS.name)
    supersedes: Name | None = None


async def rubric(context: RequestContext, topic: str, kind: Kind) -> Rubric:
    """Empty for a topic whose text is withdrawn, or that does not exist. Sending the form then says which."""
    try:
        document = await get_topic(context, topic, TopicQuery())
    except NotFound:
        return Rubric()
    return Rubric(document.rules_for(kind), document.max_words_for(kind))


async def _form(visit: Visit) -> ASGIResponse:
    require(visit.context.caller, Right.WORK)
    start = visit.query(_Start)
    known = (await list_topics(visit.context, Paged(limit=PAGE_MAX))).items
    topic = next((each.topic for each in known if each.topic == visit.form["topic"]), start.topic)
    return await visit.show(
        "writing/new.html",
        topics=known,
        topic=topic,
        supersedes=start.supersedes,
        rubric=await rubric(visit.context, topic, "post"),
    )


async def _post(visit: Visit) -> ASGIResponse:
    posted = await post_thread(visit.context, visit.form.id("topic"), visit.form.decoded(NewPost))
    return redirect(url("threads", posted.id))


async def _check(visit: Visit) -> ASGIResponse:
    """What would stop the draft is the answer here, not a failure."""
    form, verdict, problem = visit.form, None, None
    rules = await rubric(visit.context, form.id("topic"), "reply" if form["thread_id"] else "post")
    try:
        if form["body"].strip():
            verdict = await check_draft(visit.context, form.id("topic"), form.decoded(Check))
    except Refusal as refusal:
        problem = refusal.detail
    return await html("writing/findings.html", verdict=verdict, problem=problem, rubric=rules)


HANDLERS = (page("/new", _form), action("/new", _post, _form), action("/check", _check))
