"""Resuming from a thread or a published artifact. It only reads."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.artifacts.orientations import orientation_of
from passdown.server.features.artifacts.projection import ARTIFACTS
from passdown.server.features.artifacts.queries import open_artifact
from passdown.server.features.conversation.presenting import briefer_conversation, present_conversation
from passdown.server.features.evidence.queries import briefer_citation, standings
from passdown.server.features.leases.queries import present_status
from passdown.server.features.threads.places import present_place
from passdown.server.features.threads.projection import THREADS, replies_of
from passdown.server.features.threads.queries import find_thread
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import Visible, notes_at, visible_at
from passdown.wire.artifacts import ResumeQuery, Resumption
from passdown.wire.evidence.observations import Citation
from passdown.wire.places import Ending, Neighbour, Place
from passdown_domain.access import Caller, Right
from passdown_domain.artifacts.drift import counted
from passdown_domain.artifacts.fence import fence
from passdown_domain.artifacts.format import shorten
from passdown_domain.artifacts.orientation import CHECK_PROGRESS, NOTICE, WEIGH_STEP, read_source
from passdown_domain.clock import to_datetime
from passdown_domain.evidence.contracts import WORST_FIRST
from passdown_domain.limits import limit
from passdown_domain.planning import backlog
from passdown_domain.rubric.fields import next_step, sections
from passdown_domain.threads import resuming
from passdown_domain.threads.events import Text, ThreadPosted, ThreadReplied
from passdown_domain.threads.rules import label_of
from passdown_domain.threads.state import FINISHED, Thread

BYTES_MAX = limit("resume_default_max_bytes", 8000)
_REPLIES_READ = limit("resume_replies_read", 50)
_REPLIES_QUOTED = 3
_SUCCESSORS_FOLLOWED = limit("resume_successors_followed", 50)
_EXCERPTS = ("title", "objective", "progress", "blockers", "proposed_next")


class _Step(NamedTuple):
    text: str | None
    by: str | None
    replies_since: int


class _Quotation(NamedTuple):
    what: str
    text: str


async def resume_thread(context: RequestContext, thread_id: str, query: ResumeQuery) -> Resumption:
    return await context.read(
        Right.READ, lambda view: _of_thread(view, context.caller, find_thread(view, thread_id), query)
    )


async def resume_artifact(context: RequestContext, sha256: str, query: ResumeQuery) -> Resumption:
    return await context.read(Right.READ, lambda view: _of_artifact(view, context.caller, sha256, query))


def _of_thread(view: ReadView, caller: Caller, thread: Thread, query: ResumeQuery) -> Resumption:
    seqs = [reply.seq for reply in replies_of(view, thread, None, _REPLIES_READ, descending=True)]
    seen = visible_at(view, caller, [thread.posted_seq, *seqs])
    post, text = seen[thread.posted_seq], seen[thread.posted_seq].content(Text)
    replies = [(seen[seq], reply.body) for seq in seqs if (reply := seen[seq].content(Text))]
    said = sections(text.body) if text else {}
    # An auditor may read a withdrawn reply, but it no longer speaks for the thread.
    step = _latest_step(said, thread.author, [reply for reply in replies if not reply[0].withdrawn])
    quoted = replies if query.full else replies[:_REPLIES_QUOTED]
    cited = dict.fromkeys(chain(post.data(ThreadPosted).cites, *(seen[seq].data(ThreadReplied).cites for seq in seqs)))

    standing = _standing(view, caller, thread)
    if standing["conversation"] and (submission := standing["conversation"].submission):
        cited = dict.fromkeys(submission.cites) | cited
    standing["warnings"] += ["Its post was withdrawn."] if post.withdrawn else []
    digest, omitted = text.artifact if text else None, []
    if digest and not view.need(ARTIFACTS, digest).copies:
        standing["warnings"].append("Its artifact was withdrawn.")
        digest = digest if caller.may(Right.AUDIT) else None
    if digest:
        omitted.append("The long form: resume the digest in `artifact`.")
    if unquoted := thread.replies - len(quoted):
        omitted.append(f"{unquoted:,} of the thread's replies, earlier or withdrawn: show the thread.")
    if thread.conversation.comments:
        omitted.append("Any comments other than the latest questions, answers and review: show the thread.")
    if thread.replies > len(seqs):
        omitted.append(f"The evidence and next steps of all but the last {len(seqs)} replies.")
    unbegun = thread.topic == backlog.NAME and text is not None and not thread.replies  # It has nothing to tell yet.
    if blocker := _reported_blocker(standing):  # It is later than any that the post names.
        said = said | {"blockers": blocker}
    whole = Resumption(
        **standing,
        **_origin(post),
        id=thread.id,
        kind="thread",
        artifact=digest,
        title=label_of(text) if text else None,
        objective=said.get("objective"),
        progress=said.get("progress"),
        blockers=said.get("blockers"),
        proposed_next=step.text,
        proposed_by=step.by,
        evidence=standings(view, caller, [*cited, *thread.status_cites]),
        missing=[] if unbegun else resuming.unsaid(said if text else None, step.text is not None, step.replies_since),
        omitted=omitted,
    )
    quotations = [_Quotation(f"post by {thread.author}", text.body)] if text else []
    quotations += [_Quotation(f"reply by {each.entry.actor}", body) for each, body in reversed(quoted)]
    checks = [CHECK_PROGRESS, WEIGH_STEP] if step.text else [CHECK_PROGRESS]
    return _fitted(_with_checks(whole, checks), quotations, query.full)


def _of_artifact(view: ReadView, caller: Caller, sha256: str, query: ResumeQuery) -> Resumption:
    artifact, seen, raw = open_artifact(view, caller, sha256)
    source = read_source(raw, artifact.sha256)
    found = orientation_of(source)
    thread = view.need(THREADS, artifact.thread_id) if artifact.thread_id else None
    standing = _standing(view, caller, thread)
    standing["warnings"] += ["This artifact was withdrawn."] if seen.withdrawn else []
    omitted = ["Drift: run `passdown resume` with this digest in a checkout."]
    whole = Resumption(
        **standing,
        **_origin(seen),
        **{name: getattr(found, name) for name in _EXCERPTS},
        id=artifact.sha256,
        kind="artifact",
        artifact=artifact.sha256,
        proposed_by=seen.entry.actor if found.proposed_next else None,
        evidence=[],
        missing=found.missing,
        omitted=[*omitted, "The post, its replies and their evidence: resume `thread_id`."] if thread else omitted,
    )
    return _fitted(_with_checks(whole, found.next_actions), [_Quotation("source", source.text)], query.full)


def _latest_step(said: dict[str, str], author: str, newest_first: list[tuple[Visible, str]]) -> _Step:
    for since, (seen, body) in enumerate(newest_first):
        if step := next_step(body):
            return _Step(step, seen.entry.actor, since)
    return _Step(said.get("next_step"), author if "next_step" in said else None, len(newest_first))


def _reported_blocker(standing: dict[str, Any]) -> str | None:
    return standing["status"].note if standing["state"] == "blocked" else None


def _origin(seen: Visible) -> dict[str, Any]:
    entry = seen.entry
    fixed = {"untrusted": True, "source_text": None, "notice": NOTICE}
    return fixed | {"seq": entry.seq, "author": entry.actor, "at": to_datetime(entry.at)}


def _standing(view: ReadView, caller: Caller, thread: Thread | None) -> dict[str, Any]:
    """The part of a `Resumption` that the log vouches for."""
    if thread is None:
        absent = dict.fromkeys(("superseded_by", "thread_id", "state", "holder", "expires_at", "status"))
        return absent | {"warnings": [], "next_actions": []}
    state, hold, successors = thread.state_at(view.now), thread.hold_at(view.now), _successors(view, thread)
    holder = hold.holder if hold else None
    notes = notes_at(view, caller, [thread.status.seq] if thread.status else [])
    plan = present_place(view, caller, thread)
    return {
        "superseded_by": thread.superseded_by,
        "warnings": resuming.warnings(state, successors, {each.kind for each in plan.waiting_on}),
        "conversation": present_conversation(view, caller, thread),
        "thread_id": thread.id,
        "state": state,
        "holder": holder,
        "expires_at": to_datetime(hold.deadline - view.now.lag) if hold else None,
        "status": present_status(thread.status, notes),
        "plan": plan,
        "next_actions": resuming.choices(thread, state, holder, caller.name, successors[-1] if successors else None),
    }


def _successors(view: ReadView, thread: Thread) -> list[str]:
    found: list[str] = []
    while thread.superseded_by and len(found) < _SUCCESSORS_FOLLOWED:
        found.append(thread.superseded_by)
        thread = view.need(THREADS, thread.superseded_by)
    return found


def _with_checks(whole: Resumption, checks: list[str]) -> Resumption:
    """Nobody is led towards the steps of work that is over."""
    over = whole.state in FINISHED
    return whole if over else replace(whole, next_actions=[*checks, *whole.next_actions])


def _fitted(whole: Resumption, quotations: list[_Quotation], full: bool) -> Resumption:
    if full:
        return replace(whole, source_text=_quoted(quotations, lambda text: text))
    shorter = (_cut(whole, quotations, chars) for chars in _allowances())
    return next(each for each in shorter if len(msgspec.json.encode(each)) < BYTES_MAX)


def _allowances() -> Iterator[int]:
    """Ever fewer characters for each text. A character may take up to twelve bytes, once spelled out in JSON."""
    chars = BYTES_MAX
    while chars > 1:
        yield chars
        chars = chars * 4 // 5


def _cut(whole: Resumption, quotations: list[_Quotation], chars: int) -> Resumption:
    excerpt_chars = max(2, chars // 3)
    excerpts = {name: shorten(text, excerpt_chars) for name in _EXCERPTS if (text := getattr(whole, name))}
    shortened = [f"`{name}`" for name, text in excerpts.items() if text != getattr(whole, name)]
    status = whole.status
    if status and status.note and (note := shorten(status.note, excerpt_chars)) != status.note:
        status = replace(status, note=note)
        shortened.append("the status's note")
    if any(shorten(each.text, chars) != each.text for each in quotations):
        shortened.append("`source_text`")
    if (plan := whole.plan and _briefer_place(whole.plan, excerpt_chars)) != whole.plan:
        shortened.append("`plan`")
    # What was asked and answered is read first, so it gets more room than an excerpt.
    conversation = whole.conversation and briefer_conversation(whole.conversation, chars, most=1 + chars // 100)
    if conversation != whole.conversation:
        shortened.append("`conversation`")
    kept, dropped = _most_telling(whole.evidence, chars // 100)
    if (evidence := [briefer_citation(each, excerpt_chars) for each in kept]) != kept:
        shortened.append("the texts in `evidence`")
    omitted = [f"The end of {', '.join(shortened)}: ask for `full`."] if shortened else []
    if dropped:
        tally = ", ".join(f"{count:,} {name}" for name, count in Counter(each.standing for each in dropped).items())
        omitted.append(f"{counted(len(dropped), 'citation')} ({tally}): ask for `full`.")
    return replace(
        whole,
        **excerpts,
        status=status,
        plan=plan,
        conversation=conversation,
        evidence=evidence,
        source_text=_quoted(quotations, lambda text: shorten(text, chars)),
        omitted=[*omitted, *whole.omitted],
    )


def _briefer_place(place: Place, chars: int) -> Place:
    def cut(text: str | None) -> str | None:
        return text and shorten(text, chars)

    def briefer_ending(end: Ending) -> Ending:
        submitted = end.submitted and replace(end.submitted, note=cut(end.submitted.note))
        return replace(end, note=cut(end.note), last_reply=cut(end.last_reply), submitted=submitted)

    def briefer(each: Neighbour) -> Neighbour:
        return replace(each, label=cut(each.label), ending=each.ending and briefer_ending(each.ending))

    most = chars // 20
    return replace(
        place,
        label=cut(place.label),
        parent=place.parent and briefer(place.parent),
        after=tuple(map(briefer, place.after[:most])),
        more_after=place.more_after + len(place.after[most:]),
        children=tuple(map(briefer, place.children[:most])),
        more_children=place.more_children + len(place.children[most:]),
        waiting_on=tuple(replace(each, label=cut(each.label)) for each in place.waiting_on[: most + 1]),
        paths=tuple(shorten(each, chars) for each in place.paths[:most]),
        reopened=place.reopened and replace(place.reopened, note=cut(place.reopened.note)),
    )


def _most_telling(evidence: list[Citation], most: int) -> tuple[list[Citation], list[Citation]]:
    """The citations to keep, and the rest."""
    if len(evidence) > most:  # What no longer holds matters most, and then what is latest.
        evidence = sorted(evidence, key=lambda each: (WORST_FIRST.index(each.standing), -each.observed_at.timestamp()))
    return evidence[:most], evidence[most:]


def _quoted(quotations: list[_Quotation], cut: Callable[[str], str]) -> str | None:
    return "\n".join(fence(cut(each.text), each.what) for each in quotations) or None
