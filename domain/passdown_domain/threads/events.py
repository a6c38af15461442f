"""What can happen to a thread, apart from its leases."""

from typing import Literal, TypeAlias

from msgspec import Struct

from passdown_domain.events import Event
from passdown_domain.planning.plan import Plan
from passdown_domain.rubric.fields import Fields
from passdown_domain.rubric.verdict import Verdict
from passdown_domain.withdrawals import Note

ClosedState: TypeAlias = Literal["done", "abandoned"]


class Text(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All of a post or a reply that a withdrawal hides. `artifact` is a published artifact's digest."""

    body: str
    sha256: str
    verdict: Verdict
    title: str | None = None
    keywords: tuple[str, ...] = ()
    fields: Fields | None = None
    artifact: str | None = None


class KeywordList(Struct, frozen=True):
    keywords: tuple[str, ...]


class Judgement(Struct, frozen=True):
    """Which rules admitted a text, and who applied them. It stays in view after a withdrawal."""

    topic_revision: int
    rules_sha256: str
    judge: str
    judge_version: str
    outcome: str


class ThreadEvent(Event, frozen=True, kw_only=True):
    thread_id: str

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"thread:{self.thread_id}",)


class ThreadPosted(ThreadEvent, frozen=True, kw_only=True):
    TYPE = "thread.posted"
    topic: str
    supersedes: str | None
    cites: tuple[str, ...]
    judgement: Judgement
    content: Text
    plan: Plan = Plan()
    source_id: str | None = None


class ThreadPlanned(ThreadEvent, frozen=True, kw_only=True):
    """`plan` is the whole plan from now on, and `changed` names what differs. New keywords are the content."""

    TYPE = "thread.planned"
    changed: tuple[str, ...]
    plan: Plan
    content: KeywordList | None = None


class ThreadReplied(ThreadEvent, frozen=True, kw_only=True):
    TYPE = "thread.replied"
    reply_id: str
    lease_id: str | None
    fence: int | None
    cites: tuple[str, ...]
    judgement: Judgement
    content: Text


class ThreadSuperseded(ThreadEvent, frozen=True, kw_only=True):
    TYPE = "thread.superseded"
    by_thread_id: str


class ThreadClosed(ThreadEvent, frozen=True, kw_only=True):
    """`overrides` is what the thread's topic required, and an admin set aside."""

    TYPE = "thread.closed"
    state: ClosedState
    overrides: tuple[str, ...] = ()
    content: Note | None = None


class ThreadReopened(ThreadEvent, frozen=True, kw_only=True):
    TYPE = "thread.reopened"
    content: Note | None = None
