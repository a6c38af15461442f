"""The form for a post, and the findings and the preview that are shown while anything is typed."""

from typing import NamedTuple

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.threads.commands import post_thread
from passdown.server.features.threads.queries import get_thread
from passdown.server.features.topics.judging import check_draft
from passdown.server.features.topics.queries import get_topic, list_topics
from passdown.server.runtime.context import RequestContext
from passdown.server.web.forms import Form
from passdown.server.web.rendering import html, redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.wording import url
from passdown.wire.common import PAGE_MAX, Name, Paged, Request
from passdown.wire.threads import Check, NewPost, RepliesQuery, Thread
from passdown.wire.topics import TopicQuery
from passdown_domain.access import Right, require
from passdown_domain.errors import NotFound, Refusal
from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.document import Kind, Rule
from passdown_domain.threads.rules import BODY_MAX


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
    old = await get_thread(visit.context, start.supersedes, RepliesQuery(limit=1)) if start.supersedes else None
    topic = next((each.topic for each in known if each.topic == visit.form["topic"]), old.topic if old else start.topic)
    return await visit.show(
        "writing/new.html",
        topics=known,
        topic=topic,
        old=old,
        typed=visit.form if visit.refusal else _as_typed(old),
        rubric=await rubric(visit.context, topic, "post"),
    )


def _as_typed(old: Thread | None) -> Form:
    """A correction starts from the post that it replaces. An admin is not led to publish withdrawn text again."""
    if old is None or old.withdrawn:
        return Form()
    post = old.post
    # A title that stood in for the text would otherwise stay on as the text, under the corrected title.
    fields = {"title": post.title, "body": None if post.body == post.title else post.body, "artifact": post.artifact}
    fields |= {"keywords": ", ".join(old.keywords), "cites": " ".join(post.cites)}
    return Form({name: text for name, text in fields.items() if text})


async def _post(visit: Visit) -> ASGIResponse:
    """A correction whose keywords were cleared has none. Left out, they would be inherited."""
    draft = visit.form.decoded(NewPost)
    posted = await post_thread(visit.context, visit.form.id("topic"), replace(draft, keywords=draft.keywords or []))
    return redirect(url("threads", posted.id))


async def _check(visit: Visit) -> ASGIResponse:
    """What would stop the draft is the answer here, not a failure."""
    form, verdict, problem = visit.form, None, None
    rules = await rubric(visit.context, form.id("topic"), "reply" if form["thread_id"] else "post")
    try:
        if form["body"].strip() and form["do"] in ("", "reply"):
            verdict = await check_draft(visit.context, form.id("topic"), form.decoded(Check))
    except Refusal as refusal:
        problem = refusal
    return await html(
        "writing/checked.html", verdict=verdict, problem=problem, rubric=rules, body=form["body"][:BODY_MAX]
    )


HANDLERS = (page("/new", _form), action("/new", _post, _form), action("/check", _check))
