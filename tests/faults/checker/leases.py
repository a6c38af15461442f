"""The checker's model of leases: one-holder and fenced, first in the log's order and then as the clients lived them."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from math import inf

# Seconds. The database and the clients share a machine, whose wall clock may be adjusted during a run.
CLOCK_SLACK = 0.5
_RATE_SLACK = 0.01

_ENDINGS = ("lease.released", "lease.expired", "lease.handed_over", "lease.revoked")


def instant(text):
    return (datetime.fromisoformat(text) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


def micros(seconds):
    return round(seconds * 1e6)


def ends_lease(event):
    return event["type"] in _ENDINGS or event["data"].get("state") in ("done", "abandoned")


def conflict(one, other):
    """This is right for the workload's resources, where no two different patterns overlap."""
    return "exclusive" in (one["mode"], other["mode"]) and any(
        fnmatchcase(a, b) or fnmatchcase(b, a) for a in one["resources"] for b in other["resources"]
    )


@dataclass
class _Lease:
    grant: dict
    expires: int
    ended: float = inf

    @property
    def valid_until(self):
        return min(self.expires, self.ended)


def check(history):
    leases = {}
    yield from _in_log_order(history.log, leases)
    yield from _answers_agree(history.exchanges, leases)
    yield from _refusals_have_cause(history.exchanges, leases)
    yield from _beliefs(history.exchanges)
    yield from _stale_writes(history)


def _in_log_order(log, leases):
    valid, fence, latest = {}, 0, 0
    for event in log:
        kind, data, at, where = event["type"], event["data"], instant(event["at"]), f"event {event['seq']}"
        if at < latest:
            yield "one-holder", f"time runs backward at {where}"
        latest = at
        if not kind.startswith("lease.") and kind != "thread.submitted":
            continue
        name = data["lease_id"]
        if kind in ("lease.granted", "lease.accepted"):
            valid = {rival: lease for rival, lease in valid.items() if at < lease.valid_until}
            for rival in (rival for rival, lease in valid.items() if conflict(data, lease.grant)):
                yield "one-holder", f"{where} grants {data['resources']} while {rival} is valid"
            if data["fence"] <= fence:
                yield "fenced", f"{where} gives the fence {data['fence']} after {fence}"
            fence = max(fence, data["fence"])
            valid[name] = leases[name] = _Lease(data, instant(data["expires_at"]))
            continue
        if not (lease := leases.get(name)):
            yield "durable", f"{where} is about {name}, which the log never granted"
            continue
        if kind == "lease.expired" and at < lease.expires:
            yield "one-holder", f"{where} ends {name} as expired {(lease.expires - at) / 1e6} seconds before its time"
        if at >= (lease.ended if kind == "lease.expired" else lease.valid_until):
            yield "fenced", f"{where} ({kind}) is written under {name}, which had ended"
        if ends_lease(event):
            lease.ended = min(lease.ended, at)
        elif data.get("expires_at"):
            lease.expires = instant(data["expires_at"])


def _shown(exchange):
    """The leases in an answer."""
    if exchange.succeeded and exchange.kind == "renew_many":
        return exchange.answer["items"]
    return [exchange.answer] if exchange.succeeded and "fence" in exchange.answer else []


def _said_to_be_over(exchange):
    if exchange.answer.get("code") == "lease_lost":
        yield exchange.lease_id
    yield from exchange.answer.get("lost", ())
    for lease in _shown(exchange):
        if not lease["active"]:
            yield lease["id"]
        if lease["previous"]:
            yield lease["previous"]["id"]


def _answers_agree(exchanges, leases):
    for each in exchanges:
        for shown in (shown for shown in _shown(each) if shown["id"] in leases):
            lease = leases[shown["id"]]
            if any(shown[field] != lease.grant[field] for field in ("fence", "holder", "resources", "mode")):
                yield "replayable", f"{each.key} was shown {shown['id']} otherwise than the log has it"
            if shown["active"] and lease.valid_until / 1e6 < each.sent - CLOCK_SLACK:
                yield "fenced", f"{each.key} was told that {shown['id']} is active, after it had ended"
        for name in _said_to_be_over(each):
            if name in leases and leases[name].valid_until / 1e6 > each.ended + CLOCK_SLACK:
                yield "one-holder", f"{each.key} was told that {name} had ended, before its time"


def _refusals_have_cause(exchanges, leases):
    """A server that never let anyone take over would keep one-holder too."""
    for each in exchanges:
        # A refusal for the sake of one who is ahead in line has its cause checked with fairness.
        refused = each.answer.get("code") == "lease_held" and not each.answer.get("ahead")
        if refused and (lease := leases.get(each.answer["lease_id"])):
            if lease.valid_until / 1e6 < each.sent - CLOCK_SLACK:
                yield "one-holder", f"{each.key} was refused for {each.answer['lease_id']}, which had ended"
            if not conflict({"mode": "exclusive"} | each.request, lease.grant):
                yield "one-holder", f"{each.key} was refused for {each.answer['lease_id']}, which is no rival"


def _beliefs(exchanges):
    """No two clients may be entitled to act at once. This uses neither the log nor any server's clock.

    A holder is entitled from an answer until its remaining time has passed, counted from when the request was sent, or
    until it sends something that may end the lease.
    """
    given_up = {}
    for each in exchanges:
        if each.kind in ("release", "offer", "submit") or (each.kind == "status" and each.request["state"] == "done"):
            given_up[each.lease_id] = min(each.sent, given_up.get(each.lease_id, inf))
    entitled = []
    for each in sorted(exchanges, key=lambda each: each.ended):
        for lease in _shown(each):
            until = min(each.sent + lease["remaining_seconds"] - _RATE_SLACK, given_up.get(lease["id"], inf))
            if until <= each.ended:
                continue
            entitled = [(end, other) for end, other in entitled if end > each.ended]
            for rival in {other["id"] for _, other in entitled if conflict(lease, other)} - {lease["id"]}:
                yield "one-holder", f"clients held {lease['id']} and {rival} at once, on {lease['resources']}"
            entitled.append((until, lease))


def _stale_writes(history):
    """Once any client has heard that a lease is over, no write that is sent afterwards may succeed under it."""
    over = {}
    for each in history.exchanges:
        for name in _said_to_be_over(each):
            over[name] = min(each.ended, over.get(name, inf))
    for tries in history.operations():
        first = tries[0]
        if first.sent > over.get(first.lease_id, inf) and any(each.acknowledged for each in tries):
            yield "fenced", f"{first.key} ({first.kind}) succeeded under {first.lease_id}, which was known to be over"
