"""Withdrawal: a later event that hides an earlier one's content from all but auditors and admins."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from passdown_domain.access import Caller, Right, require
from passdown_domain.clock import Instant
from passdown_domain.errors import Conflict
from passdown_domain.events import Audience, Entry, Event
from passdown_domain.limits import limit
from passdown_domain.text import normal_text

NoteText: TypeAlias = Annotated[str, Meta(max_length=limit("note_max_characters", 2000))]


class Note(Struct, frozen=True):
    """A few words of free text that go with an event, as its content."""

    note: str


def noted(text: str | None) -> Note | None:
    text = normal_text(text or "").strip()
    return Note(text) if text else None


class ContentWithdrawn(Event, frozen=True, kw_only=True):
    TYPE = "content.withdrawn"
    AUDIENCE = Audience.AUDITORS  # A reason tends to repeat what it hides.
    seq: int
    type: str
    subject: str
    content: Note | None = None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.subject,)


class Withdrawal(Struct, frozen=True):
    seq: int
    by: str
    at: Instant


class NotWithdrawable(Conflict):
    """The event shows no text, or its text is withdrawn already."""

    code = "not_withdrawable"


def right_to_withdraw(author: str, by: Caller) -> Right:
    """A text's author may withdraw it, and an admin."""
    return Right.WORK if author == by.name else Right.ADMINISTER


def withdraw(entry: Entry, earlier: Withdrawal | None, by: Caller, reason: str | None) -> ContentWithdrawn:
    """Hide the text of an event."""
    require(by, right_to_withdraw(entry.actor, by))
    if entry.content is None or entry.kind is None or entry.kind.AUDIENCE is not Audience.READERS:
        raise NotWithdrawable(f"Event {entry.seq} ({entry.type}) shows no text that could be withdrawn.")
    if earlier:
        raise NotWithdrawable(f"{earlier.by} has withdrawn this text already.")
    return ContentWithdrawn(seq=entry.seq, type=entry.type, subject=entry.subject, content=noted(reason))
