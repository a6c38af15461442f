"""The log as the database file has it, read with a connection of the checker's own: gapless and append-only."""

import json
import sqlite3
from dataclasses import dataclass
from hashlib import sha256

_CLAMP = 5 * 10**6
_ROWS = """
    SELECT workspace, seq, at, actor, subject, type, version, data, salt, content
    FROM events LEFT JOIN contents USING (workspace, seq)
    WHERE workspace = (SELECT id FROM heads) AND seq > ? ORDER BY seq
"""


@dataclass(frozen=True, slots=True)
class Moment:
    """Dates go by `wall`. Leases go by `steady`, which adds up the clock's steps back."""

    wall: int
    steady: int


@dataclass(slots=True)
class Event:
    seq: int
    at: Moment
    actor: str
    type: str
    data: dict
    content: dict | None


class Log:
    def __init__(self, path, tally):
        self._connection, self._tally = sqlite3.connect(path, isolation_level=None), tally
        self.events, self._leaves, self.last = [], [], Moment(0, 0)

    def close(self):
        self._connection.close()

    def moment(self, reading):
        """What a reading of the clock stands for. A small step back is clamped, and no step shortens a lease."""
        if reading >= self.last.wall:
            return Moment(reading, reading + self.last.steady - self.last.wall)
        return self.last if self.last.wall - reading <= _CLAMP else Moment(reading, self.last.steady)

    def read_on(self, reading):
        """The events that were committed since the last call, when the clock showed `reading`."""
        now = self.moment(reading)
        for row in self._connection.execute(_ROWS, [len(self.events)]).fetchall():
            _, seq, at, actor, _, kind, _, data, _, content = row
            if seq != len(self.events) + 1:
                self._tally.violated("gapless", f"event {seq} follows event {len(self.events)}")
            if at != now.wall:
                self._tally.violated("one-holder", f"event {seq} is {at - now.wall} µs from the database's clock")
            self.last = now
            self._leaves.append(_leaf_hash(*row))
            self.events.append(Event(seq, now, actor, kind, json.loads(data), content and json.loads(content)))
            yield self.events[-1]

    def root(self):
        return _root(self._leaves)

    def check_unchanged(self):
        stored = [_leaf_hash(*row) for row in self._connection.execute(_ROWS, [0])]
        self._tally.saw("event read again and found unchanged", len(self._leaves))
        if changed := [seq for seq, leaf in enumerate(self._leaves, 1) if stored[seq - 1 : seq] != [leaf]]:
            self._tally.violated("append-only", f"the events {changed[:5]} are no longer what was committed")

    def check_page(self, after, limit, items):
        """A follower is given exactly the events that come next."""
        given = [(each["seq"], each["actor"], each["type"]) for each in items]
        due = [(each.seq, each.actor, each.type) for each in self.events[after : after + limit]]
        self._tally.saw("event given to a follower", len(given))
        if given != due:
            odd = sorted(set(given) ^ set(due))[:3]
            self._tally.violated("gapless", f"the page after event {after} and the log differ in {odd}")

    def tables(self):
        """The rows of every table."""
        names = self._connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: set(self._connection.execute(f'SELECT * FROM "{name}"')) for (name,) in names}


def _leaf_hash(*row):
    *envelope, data, salt, content = row
    lines = ["passdown-leaf/1", *map(str, envelope), "" if content is None else sha256(salt + content).hexdigest(), ""]
    return sha256(b"\0" + "\n".join(lines).encode() + data).digest()


def _root(leaves):
    """By RFC 6962."""
    if len(leaves) <= 1:
        return b"".join(leaves)
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + _root(leaves[:half]) + _root(leaves[half:])).digest()
