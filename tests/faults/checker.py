"""Holds a history against the guarantees. It imports nothing from Passdown, and knows only what the API documents."""

from base64 import b64decode
from bisect import bisect_left
from collections import Counter
from hashlib import sha256
from itertools import accumulate
from typing import NamedTuple

from tests.faults import lease_checks, line_checks
from tests.faults.history import WRITES
from tests.faults.lease_checks import CLOCK_SLACK, instant, micros

_REFUSALS = ("lease_held", "lease_lost", "no_offer")


class Violation(NamedTuple):
    guarantee: str
    evidence: str

    def __str__(self):
        return f"{self.guarantee}: {self.evidence}"


def check(history):
    of_the_log = (_durable, _real_time, _once, _gapless, _append_only, _read_only, _replayable, _odd)
    checks = (lease_checks.check, line_checks.check, *of_the_log)
    return [Violation(*found) for each in checks for found in each(history)]


def _asked(exchange):
    """What marks the event that a write asks for."""
    request = exchange.request
    match exchange.kind:
        case "claim":
            return exchange.client, "lease.granted", micros(request["ttl_seconds"])
        case "renew":
            return exchange.client, "lease.renewed", exchange.lease_id, micros(request["ttl_seconds"])
        case "status":
            return exchange.client, "lease.status", exchange.lease_id, request["state"], request["note"]
        case "recover":
            return (f"participant:{exchange.client}",)
    kind = {"release": "lease.released", "offer": "lease.offered", "accept": "lease.accepted"}[exchange.kind]
    return exchange.client, kind, exchange.lease_id


def _mark(event):
    """The same, from the event's side. It is None for what the server adds of itself."""
    data, about = event["data"], (event["actor"], event["type"])
    match event["type"]:
        case "lease.expired" | "lease.handed_over" | "clock.stepped":
            return None
        case "lease.granted":
            return *about, instant(data["expires_at"]) - instant(event["at"])
        case "lease.renewed":
            return *about, data["lease_id"], instant(data["expires_at"]) - instant(event["at"])
        case "lease.status":
            return *about, data["lease_id"], data["state"], event["content"]["note"]
        case "lease.accepted":
            return *about, data["previous_id"]
        case "lease.released" | "lease.offered":
            return *about, data["lease_id"]
    return (event["subject"],)


def _durable(history):
    events = {event["seq"]: event for event in history.log}
    granted = {event["data"].get("lease_id") for event in history.log}
    for each in history.exchanges:
        if each.acknowledged:
            event = events.get(each.answer["seq"])
            if not event or _mark(event) != _asked(each) or event["data"].get("lease_id") != each.answer.get("id"):
                yield "durable", f"{each.key} was acknowledged as event {each.answer['seq']}, and is not in the log"
        elif each.answer.get("code") == "lease_held" and each.answer["lease_id"] not in granted:
            yield "durable", f"{each.key} was refused for {each.answer['lease_id']}, which the log never granted"


def _real_time(history):
    """Whatever one client has been told, any request that is sent afterwards must come after, on any node."""
    told = sorted((each.ended, seq) for each in history.exchanges if (seq := _position(each)))
    times, highest = [time for time, _ in told], [0, *accumulate((seq for _, seq in told), max)]
    events = {event["seq"]: event for event in history.log}
    for tries in history.operations():
        answered = next((each for each in tries if _position(each)), None)
        if not answered:
            continue
        seq, known = _position(answered), highest[bisect_left(times, tries[0].sent)]
        if seq < known + answered.acknowledged:
            yield "durable", f"{answered.key} was sent after event {known} was known, and was answered with {seq}"
        if answered.acknowledged and seq in events:
            at = instant(events[seq]["at"]) / 1e6
            if not tries[0].sent - CLOCK_SLACK <= at <= answered.ended + CLOCK_SLACK:
                off = at - answered.ended
                yield "one-holder", f"event {seq} was decided by a clock that is {off:+.1f} seconds from the database's"


def _position(exchange):
    if exchange.kind == "checkpoint" and exchange.succeeded:
        return int(exchange.answer["text"].split("\n")[1])
    return exchange.answer["seq"] if exchange.acknowledged else None


def _once(history):
    """Each event needs an operation of its own that may have been carried out."""
    allowed = Counter()
    for tries in history.operations():
        if tries[0].kind not in WRITES:
            continue
        allowed[_asked(tries[0])] += any(each.succeeded or each.unsure for each in tries)
        if len(seqs := {each.answer["seq"] for each in tries if each.succeeded}) > 1:
            yield "once", f"{tries[0].key} was acknowledged as each of the events {sorted(seqs)}"
        first = next((number for number, each in enumerate(tries) if each.succeeded), len(tries))
        if any(each.status == 409 for each in tries[first:]):
            yield "once", f"{tries[0].key} succeeded, and a retry of it was refused"
    for event in history.log[history.furnished :]:
        if mark := _mark(event):
            allowed[mark] -= 1
            if allowed[mark] < 0:
                yield "once", f"event {event['seq']} repeats a write, or is of one that was refused or never sent"


def _gapless(history):
    for reader, events in {"the final log": history.log, **history.followed}.items():
        for expected, event in enumerate(events, 1):
            if event["seq"] != expected:
                yield "gapless", f"{reader} has event {event['seq']} where {expected} should be"
                break


def _append_only(history):
    """What readers saw during the run, events and roots, must still be so at its end."""
    final = {event["seq"]: event for event in history.log}
    for reader, events in history.followed.items():
        for event in events:
            # Some content is not for a reader, and the final log is read by an admin.
            kept = final.get(event["seq"], {})
            if event != (kept if event["content"] else kept | {"content": None}):
                yield "append-only", f"event {event['seq']} is no longer what {reader} saw"
    roots = dict(enumerate(_roots(history.leaves), 1))
    for each in history.exchanges:
        if each.kind == "checkpoint" and each.succeeded:
            _, size, root, *_ = each.answer["text"].split("\n")
            if roots.get(int(size)) != b64decode(root):
                yield "append-only", f"the checkpoint of size {size} is not of the final log"


def _roots(leaves):
    """The RFC 6962 root after each leaf."""
    peaks = []
    for size, leaf in enumerate(leaves, 1):
        peaks.append(sha256(b"\0" + leaf).digest())
        while len(peaks) > size.bit_count():
            peaks[-2:] = [sha256(b"\1" + peaks[-2] + peaks[-1]).digest()]
        root = peaks[-1]
        for peak in peaks[-2::-1]:
            root = sha256(b"\1" + peak + root).digest()
        yield root


def _read_only(history):
    resumers = {each.client for each in history.exchanges if each.kind in ("discover", "resume")}
    for event in history.log:
        if event["actor"] in resumers:
            yield "read-only-resume", f"{event['actor']} only reads, and is the actor of event {event['seq']}"


def _replayable(history):
    if history.replay:
        yield "replayable", history.replay


def _odd(history):
    """No guarantee covers these, but no fault excuses them."""
    for each in history.exchanges:
        if each.status not in (None, 200, 201, 503) and each.answer.get("code") not in _REFUSALS:
            yield "unexpected answer", f"{each.key} ({each.kind}) got {each.status} {each.answer}"
