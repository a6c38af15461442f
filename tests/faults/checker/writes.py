"""Each write against its events in the log: durable, and once."""

import json
from bisect import bisect_left
from collections import Counter
from itertools import accumulate

from tests.faults.checker.leases import CLOCK_SLACK, instant, micros
from tests.faults.history import WRITES

_REFUSALS = (
    *("lease_held", "lease_lost", "no_offer"),
    *("cycle", "plan_too_large", "unfinished_work"),
    *("already_answered", "not_in_review", "stale_submission"),
    "invalid_tool_call",
)
_SAID = {"ask": "question.asked", "answer": "question.answered", "review": "thread.reviewed"}


def check(history):
    for rule in (_durable, _real_time, _once, _odd):
        yield from rule(history)


def _asked(exchange):
    """What marks each event that a write asks for."""
    who, request, lease_id = exchange.client, exchange.request, exchange.lease_id
    match exchange.kind:
        case "claim" | "next":
            return [(who, "lease.granted", micros(request["ttl_seconds"]))]
        case "renew" | "renew_many":
            ttl = micros(request["ttl_seconds"])
            return [(who, "lease.renewed", each, ttl) for each in request.get("ids", [lease_id])]
        case "status":
            return [(who, "lease.status", lease_id, request["state"], request["note"])]
        case "submit":
            return [(who, "thread.submitted", request["note"]), (who, "lease.released", lease_id)]
        case "add":
            return [(who, "thread.posted", request["title"], frozenset(request["after"]), request.get("parent"))]
        case "ask" | "answer" | "review":
            return [(who, _SAID[exchange.kind], request["body"])]
        case "ack":
            return [(who, "inbox.acknowledged", request["seq"])]
        case "open_task":
            return [(who, "task.opened", micros(request["ttl_seconds"]))]
        case "tool":
            return [(exchange.task_id, request["rationale"])]
        case "recover":
            return [(f"participant:{who}",)]
    kind = {"release": "lease.released", "offer": "lease.offered", "accept": "lease.accepted"}[exchange.kind]
    return [(who, kind, lease_id)]


def _mark(event):
    """The same, from the event's side. It is None for what the server adds of itself."""
    data, content, about = event["data"], event["content"], (event["actor"], event["type"])
    match event["type"]:
        case "lease.expired" | "lease.handed_over" | "clock.stepped":
            return None
        case "lease.granted":
            return *about, instant(data["expires_at"]) - instant(event["at"])
        case "lease.renewed":
            return *about, data["lease_id"], instant(data["expires_at"]) - instant(event["at"])
        case "lease.status":
            return *about, data["lease_id"], data["state"], content["note"]
        case "lease.accepted":
            return *about, data["previous_id"]
        case "lease.released" | "lease.offered":
            return *about, data["lease_id"]
        case "thread.posted":
            return *about, content["title"], frozenset(data["plan"].get("after", ())), data["plan"].get("parent")
        case "question.asked" | "question.answered" | "thread.submitted" | "thread.reviewed":
            return *about, content["body"]
        case "inbox.acknowledged":
            return *about, data["through"]
        case "task.opened":
            return *about, micros(data["ttl_seconds"])
        case "task.calibrated" | "task.estimated" | "task.integrated" | "task.finished":
            return data["task_id"], content["rationale"]
        case "task.erred":
            return data["task_id"], json.loads(content["arguments"])["rationale"]
    return (event["subject"],)


def _promised(exchange):
    """The marks of the events that an acknowledgement vouches for. Of several leases, some may have been lost."""
    return [mark for mark in _asked(exchange) if not set(mark) & set(exchange.answer.get("lost", ()))]


def _durable(history):
    events = {event["seq"]: event for event in history.log}
    marks = {_mark(event) for event in history.log[history.furnished :]}
    granted = {event["data"].get("lease_id") for event in history.log}
    for each in history.exchanges:
        if each.acknowledged:
            event, id_ = events.get(each.answer["seq"]), each.answer.get("id")
            in_place = event and _mark(event) in _asked(each) and (not id_ or id_ in event["data"].values())
            if not in_place or not marks.issuperset(_promised(each)):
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
        if any(each.succeeded or each.unsure or each.answer.get("code") == "invalid_tool_call" for each in tries):
            allowed.update(_asked(tries[0]))
        if len(seqs := {each.answer["seq"] for each in tries if each.acknowledged}) > 1:
            yield "once", f"{tries[0].key} was acknowledged as each of the events {sorted(seqs)}"
        first = next((number for number, each in enumerate(tries) if each.succeeded), len(tries))
        if any(each.status == 409 for each in tries[first:]):
            yield "once", f"{tries[0].key} succeeded, and a retry of it was refused"
    for event in history.log[history.furnished :]:
        if mark := _mark(event):
            allowed[mark] -= 1
            if allowed[mark] < 0:
                yield "once", f"event {event['seq']} repeats a write, or is of one that was refused or never sent"


def _odd(history):
    """No guarantee covers these, but no fault excuses them."""
    for each in history.exchanges:
        if each.status not in (None, 200, 201, 204, 503) and each.answer.get("code") not in _REFUSALS:
            yield "unexpected answer", f"{each.key} ({each.kind}) got {each.status} {each.answer}"
