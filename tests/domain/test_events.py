from hashlib import sha256

import pytest

from passdown_domain import events
from passdown_domain.events import Entry, Event, UnknownEvent, decode, encode
from passdown_domain.withdrawals import ContentWithdrawn, Note


def test_the_leaf_encoding_is_fixed():
    entry = Entry(7, 1772452800000000, "Zoë", "name:x", "lease.status", 1, b'{"a":1}', b"s" * 32, b'{"note":"hi"}')
    digest = sha256(b"s" * 32 + b'{"note":"hi"}').hexdigest()
    assert (
        entry.leaf("ws_1")
        == f'passdown-leaf/1\nws_1\n7\n1772452800000000\nZoë\nname:x\nlease.status\n1\n{digest}\n{{"a":1}}'.encode()
    )
    assert Entry(1, 2, "a", "s", "t", 1, b"{}").leaf("ws_1") == b"passdown-leaf/1\nws_1\n1\n2\na\ns\nt\n1\n\n{}"


def test_content_is_stored_apart_and_joined_again():
    event = ContentWithdrawn(seq=3, type="thread.posted", subject="thread:t", content=Note("private"))
    data, content = encode(event)
    assert (data, content) == (b'{"seq":3,"type":"thread.posted","subject":"thread:t"}', b'{"note":"private"}')
    assert decode(Entry(4, 0, "ada", "thread:t", event.TYPE, 1, data, b"salt", content)) == event


def test_an_old_version_is_upcast_and_an_unknown_one_is_refused(monkeypatch):
    monkeypatch.setattr(events, "EVENT_TYPES", dict(events.EVENT_TYPES))

    class Timed(Event, frozen=True):
        TYPE, VERSION = "test.timed", 2
        seconds: int

        @classmethod
        def upcast(cls, version, fields):
            return {"seconds": fields["minutes"] * 60} if version == 1 else super().upcast(version, fields)

    assert decode(Entry(1, 0, "a", "s", "test.timed", 1, b'{"minutes":2}')) == Timed(seconds=120)
    with pytest.raises(UnknownEvent, match="version 3"):
        decode(Entry(1, 0, "a", "s", "test.timed", 3, b"{}"))
