"""The one way in which an event's content gets from the log to a reader."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.audit.projection import WITHDRAWALS
from passdown_domain.access import Caller, may_see
from passdown_domain.events import Entry
from passdown_domain.withdrawals import Note


class Seen(NamedTuple):
    """An entry as one reader may see it: without its salt and content, unless they are for that reader."""

    entry: Entry
    withdrawn: bool


def seen(snapshot: Snapshot, caller: Caller, entries: Iterable[Entry]) -> list[Seen]:
    entries = list(entries)
    keys = [str(entry.seq) for entry in entries if entry.content is not None]
    withdrawn = {withdrawal.seq for withdrawal in snapshot.get_many(WITHDRAWALS, keys)}
    return [
        Seen(
            entry if may_see(caller, entry.type, entry.seq in withdrawn) else replace(entry, salt=None, content=None),
            entry.seq in withdrawn,
        )
        for entry in entries
    ]


def seen_at(snapshot: Snapshot, caller: Caller, seqs: Iterable[int]) -> dict[int, Seen]:
    return {each.entry.seq: each for each in seen(snapshot, caller, snapshot.entries(seqs).values())}


def notes_at(snapshot: Snapshot, caller: Caller, seqs: Iterable[int]) -> dict[int, str]:
    """The notes that went with these events, where there are any that the caller may see."""
    return {
        seq: msgspec.json.decode(each.entry.content, type=Note).note
        for seq, each in seen_at(snapshot, caller, seqs).items()
        if each.entry.content is not None
    }
