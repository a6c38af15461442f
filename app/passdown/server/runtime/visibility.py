"""The one way in which an event's content gets from the log to a reader."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import StateTable
from passdown_domain.access import Caller, may_see
from passdown_domain.conversation.events import Remark
from passdown_domain.events import Entry, Event, decode, decode_fields
from passdown_domain.withdrawals import Note, Withdrawal

C = TypeVar("C")
E = TypeVar("E", bound=Event)

# The audit feature's projection fills it. It keeps no past, so a withdrawal also covers past states.
WITHDRAWALS = StateTable("withdrawals", Withdrawal, key=lambda withdrawal: str(withdrawal.seq))


class Visible:
    """An event as one reader may see it. Unless its content is for that reader, nothing here gives it or its salt."""

    def __init__(self, stored: Entry, caller: Caller, withdrawn: bool) -> None:
        self.withdrawn = withdrawn
        self.entry = stored if may_see(caller, stored, withdrawn) else replace(stored, salt=None, content=None)
        self._stored = stored  # An upcast may need the content, also where it is then hidden.

    def content(self, kind: type[C]) -> C | None:
        """The content, or None if there is none for this reader."""
        content = None if self.entry.content is None else getattr(self._event, "content", None)
        return content if isinstance(content, kind) else None

    @property
    def note(self) -> str | None:
        """The few words that went with the event, if there are any for this reader."""
        note, remark = self.content(Note), self.content(Remark)
        return note.note if note else remark.body if remark else None

    def data(self, kind: type[E]) -> E:
        """The event, which must be of this kind, with None for its content."""
        event = self._event
        assert isinstance(event, kind), f"event {self.entry.seq} is a {self.entry.type}"
        return event if self._stored.content is None else replace(event, content=None)

    def fields(self) -> dict[str, Any]:
        """The event as plain values, for a list of events of any kind."""
        fields = decode_fields(self._stored)
        return fields | {"content": None if self.entry.content is None else fields.get("content")}

    @cached_property
    def _event(self) -> Event:
        return decode(self._stored)


def visible(view: ReadView, caller: Caller, entries: Iterable[Entry]) -> list[Visible]:
    entries = list(entries)
    keys = [str(entry.seq) for entry in entries if entry.content is not None]
    withdrawn = {withdrawal.seq for withdrawal in view.get_many(WITHDRAWALS, keys)}
    return [Visible(entry, caller, entry.seq in withdrawn) for entry in entries]


def visible_at(view: ReadView, caller: Caller, seqs: Iterable[int]) -> dict[int, Visible]:
    return {each.entry.seq: each for each in visible(view, caller, view.entries(seqs).values())}


def notes_at(view: ReadView, caller: Caller, seqs: Iterable[int]) -> dict[int, str]:
    """The notes that went with these events, where there are any that the caller may see."""
    return {seq: each.note for seq, each in visible_at(view, caller, seqs).items() if each.note}
