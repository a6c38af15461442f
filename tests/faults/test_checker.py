"""Each of the checker's rules, on a small sound history that is then spoiled in one way."""

import subprocess
import sys
from base64 import b64encode
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import pytest

from tests.faults.checker import check
from tests.faults.history import Exchange, History


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def lease(holder, fence):
    return {"holder": holder, "fence": fence, "resources": ["name:x"], "mode": "exclusive"}


def event(seq, seconds, kind, actor, **data):
    return {"seq": seq, "at": at(seconds), "type": kind, "actor": actor, "subject": "x", "data": data, "content": None}


def claim(holder, seconds, seq, fence):
    shown = {"id": f"ls_{holder}", "seq": seq, "active": True, "remaining_seconds": 10, "previous": None}
    request = {"ttl_seconds": 10}
    return Exchange(holder, holder, "claim", None, request, seconds - 1, seconds + 1, 201, shown | lease(holder, fence))


def sound():
    """Ada's lease expires, Bo takes over, and Ada is refused."""
    log = [
        event(1, 100, "lease.granted", "ada", lease_id="ls_ada", expires_at=at(110), **lease("ada", 1)),
        event(2, 115, "lease.expired", "server", lease_id="ls_ada", holder="ada"),
        event(3, 115, "lease.granted", "bo", lease_id="ls_bo", expires_at=at(125), **lease("bo", 2)),
    ]
    a, b, c = (sha256(b"\0" + leaf).digest() for leaf in (b"a", b"b", b"c"))
    root = b64encode(sha256(b"\1" + sha256(b"\1" + a + b).digest() + c).digest()).decode()
    exchanges = [
        claim("ada", 100, seq=1, fence=1),
        claim("bo", 115, seq=3, fence=2),
        Exchange("ada", "late", "release", "ls_ada", {}, 117, 118, 409, {"code": "lease_lost"}),
        Exchange("cy", "look", "checkpoint", None, None, 119, 120, 200, {"text": f"origin\n3\n{root}\n"}),
    ]
    return History(exchanges, {"cy": deepcopy(log)}, log=log, leaves=[b"a", b"b", b"c"])


def retry(history, **changes):
    history.exchanges.append(replace(history.exchanges[0], sent=102, ended=103, **changes))


def add(history, *arguments):
    history.exchanges.append(Exchange(*arguments))


def refused(history, resource, sent):
    held = {"code": "lease_held", "lease_id": "ls_ada"}
    add(history, "cy", "k", "claim", None, {"resources": [resource], "ttl_seconds": 1}, sent, sent + 1, 409, held)


def waited(history, earlier_until=130, **answer):
    """Cy waits on a node that is taking writes, and then Bo's claim comes, which also waits."""
    waiting = {"resources": ["name:x"], "wait_seconds": earlier_until - 95}
    history.exchanges[1].request |= waiting
    held = {"code": "lease_held", "lease_id": "ls_ada", **answer}
    add(history, "cy", "k", "claim", None, waiting | {"ttl_seconds": 1}, 95, earlier_until, 409, held)


SPOILED = [
    ("fair", "bo was granted while k waited", waited),
    ("fair", "behind ada, who was not waiting", lambda h: waited(h, 105, ahead="ada")),
    ("one-holder", "refused for ls_ada, which had ended", lambda h: refused(h, "name:x", 112)),
    ("one-holder", "which is no rival", lambda h: refused(h, "name:y", 105)),
    ("one-holder", "before its time", lambda h: h.log[1].update(at=at(109.999999))),
    ("one-holder", "runs backward", lambda h: h.log[1].update(at=at(116))),
    ("one-holder", "while ls_ada is valid", lambda h: (h.log.pop(1), h.log[1].update(at=at(109)))),
    ("one-holder", "clients held", lambda h: h.exchanges[0].answer.update(remaining_seconds=18)),
    ("one-holder", "was told that ls_ada had ended", lambda h: setattr(h.exchanges[2], "ended", 105)),
    ("one-holder", "+599.0 seconds", lambda h: h.log[2].update(at=at(715))),
    ("fenced", "gives the fence 1 after 1", lambda h: h.log[2]["data"].update(fence=1)),
    ("fenced", "which had ended", lambda h: h.log[1].update(type="lease.released")),
    ("fenced", "is active", lambda h: add(h, "cy", "k", "lease", None, None, 130, 131, 200, h.exchanges[0].answer)),
    ("fenced", "known to be over", lambda h: add(h, "ada", "k", "release", "ls_ada", {}, 130, 131, 200, {"seq": 4})),
    ("durable", "is not in the log", lambda h: h.log.pop()),
    ("durable", "is about ls_ada", lambda h: h.log.pop(0)),
    ("durable", "refused for ls_z", lambda h: h.exchanges[2].answer.update(code="lease_held", lease_id="ls_z")),
    ("durable", "after event 3 was known", lambda h: h.exchanges[3].answer.update(text="origin\n2\nAAAA\n")),
    ("once", "each of the events", lambda h: retry(h, answer=h.exchanges[1].answer)),
    ("once", "a retry of it was refused", lambda h: retry(h, status=409, answer={"code": "lease_lost"})),
    ("once", "event 4 repeats", lambda h: h.log.append(h.log[2] | {"seq": 4})),
    ("once", "event 3 repeats", lambda h: setattr(h.exchanges[1], "status", 409)),
    ("gapless", "cy has event 3 where 2", lambda h: h.followed["cy"].pop(1)),
    ("gapless", "cy has event 3 where 4", lambda h: h.followed["cy"].append(h.log[2])),
    ("append-only", "no longer what cy saw", lambda h: h.log[1].update(actor="bo")),
    ("append-only", "checkpoint of size 3", lambda h: h.leaves.reverse()),
    ("replayable", "otherwise than the log", lambda h: h.exchanges[1].answer.update(fence=7)),
    ("replayable", "tables differ", lambda h: setattr(h, "replay", "tables differ")),
    ("read-only-resume", "event 3", lambda h: add(h, "bo", "k", "resume", None, None, 1, 2, 200)),
    ("unexpected answer", "500", lambda h: add(h, "cy", "k", "lease", None, None, 1, 2, 500)),
]


def test_a_sound_history_passes():
    assert check(sound()) == []


@pytest.mark.parametrize("status", [None, 503])
@pytest.mark.parametrize("applied", [True, False])
def test_a_write_with_no_sure_answer_may_or_may_not_have_happened(status, applied):
    history = sound()
    history.exchanges[1] = replace(history.exchanges[1], status=status, answer={})
    if not applied:
        del history.log[2], history.followed["cy"][2], history.exchanges[3]
    assert check(history) == []


@pytest.mark.parametrize(("silence", "excused"), [((94, 96), True), ((90, 94), False)])
def test_a_claim_that_met_a_partition_may_have_arrived_late(silence, excused):
    history = sound()
    waited(history)
    history.silences.append((None, *silence))
    assert (check(history) == []) == excused


def test_a_renewal_does_not_show_that_an_earlier_claim_has_its_place():
    history = sound()
    waited(history)
    history.exchanges[0].kind = "renew"
    assert [each for each in check(history) if each.guarantee == "fair"] == []


@pytest.mark.parametrize(("guarantee", "sign", "spoil"), SPOILED, ids=[f"{name}: {sign}" for name, sign, _ in SPOILED])
def test_each_rule_can_fail(guarantee, sign, spoil):
    history = sound()
    spoil(history)
    assert any(each.guarantee == guarantee and sign in each.evidence for each in check(history)), check(history)


def test_the_checker_shares_no_code_with_what_it_checks():
    probe = "import sys, tests.faults.checker; print([name for name in sys.modules if name.startswith('passdown')])"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=Path(__file__).parents[2], text=True) == "[]\n"
