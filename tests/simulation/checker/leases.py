"""The checker's model of leases and of those who wait for them: one-holder, fenced and fair."""

from dataclasses import dataclass, field

from tests.faults.checker.leases import conflict, instant

GRANTS = ("lease.granted", "lease.accepted")
_ENDINGS = ("lease.released", "lease.expired", "lease.revoked", "lease.handed_over")
_LEAVING_SECONDS = 0.5  # A slow batch uses up some of a wait, without any true time passing.


@dataclass(slots=True)
class Lease:
    """`grant` is the data of its first event, `deadline` is in steady time, and `ending` is its last event."""

    id: str
    holder: str
    grant: dict
    deadline: int
    ending: object = None
    offered_to: str | None = None

    def valid_at(self, now):
        return not self.ending and now.steady < self.deadline


class Leases:
    """`last_on` has the lease that ended last on each resource."""

    def __init__(self, tally):
        self._tally, self._fence = tally, 0
        self.all, self.unended, self.last_on = {}, {}, {}

    def valid(self, now):
        return [lease for lease in self.unended.values() if now.steady < lease.deadline]

    def apply(self, event):
        if event.type in GRANTS:
            self._grant(event)
        elif event.type.startswith("lease."):
            self._change(event, self.all[event.data["lease_id"]])
        elif event.data.get("lease_id"):
            self._require_valid(event, self.all[event.data["lease_id"]])

    def _grant(self, event):
        grant = event.data
        for rival in self.valid(event.at):
            if conflict(grant, rival.grant):
                self._tally.violated("one-holder", f"event {event.seq} grants {grant['resources']} beside {rival.id}")
        if grant["fence"] <= self._fence:
            self._tally.violated("fenced", f"event {event.seq} gives the fence {grant['fence']} after {self._fence}")
        self._fence = grant["fence"]
        lease = Lease(grant["lease_id"], grant["holder"], grant, _deadline(event))
        self.all[lease.id] = self.unended[lease.id] = lease

    def _change(self, event, lease):
        if event.type != "lease.expired":
            self._require_valid(event, lease)
        elif lease.ending or lease.valid_at(event.at):
            self._tally.violated("one-holder", f"event {event.seq} ends {lease.id} as expired, which was not overdue")
        if event.type in _ENDINGS or event.data.get("state") in ("done", "abandoned"):
            lease.ending = event
            self.unended.pop(lease.id, None)
            self.last_on |= dict.fromkeys(lease.grant["resources"], lease)
        elif event.type in ("lease.offered", "lease.declined"):
            lease.offered_to = event.data.get("to")
        else:
            lease.deadline = _deadline(event)

    def _require_valid(self, event, lease):
        if not lease.valid_at(event.at):
            self._tally.violated("fenced", f"event {event.seq} is written under {lease.id}, which had ended")

    def check_refusal(self, attempt):
        """A service that refused everything would keep one-holder and fenced too."""
        operation, refusal = attempt.operation, attempt.refusal
        if refusal["code"] == "lease_lost":
            lease = self.all[operation.request.get("lease_id") or operation.about[0]]
            if not lease.ending:
                self._tally.violated("fenced", f"{attempt} was told that {lease.id} is lost, and the log has no end")
        elif refusal["code"] == "lease_held" and operation.kind == "claim" and not refusal.get("ahead"):
            rival = self.all[refusal["lease_id"]]
            over = rival.deadline <= attempt.steady or (rival.ending and rival.ending.seq <= attempt.seq)
            if over or not conflict(operation.request, rival.grant):
                self._tally.violated("one-holder", f"{attempt} was refused for {rival.id}, which was not in its way")


def _deadline(event):
    return instant(event.data["expires_at"]) - event.at.wall + event.at.steady


@dataclass(slots=True)
class _Waiter:
    in_line_by: float | None = None
    passed_by: list = field(default_factory=list)


class Line:
    """Claims that wait. One is in line for certain once its node has answered a claim that was sent later."""

    def __init__(self, tally):
        self._tally, self._waiters = tally, {}

    def sent(self, attempt):
        if _waits(attempt.operation) and not attempt.carried_out:
            self._waiters[attempt] = _Waiter()

    def granted(self, operation, seconds):
        for attempt, waiter in self._waiters.items():
            earlier = attempt.operation
            if not _waits(operation) or earlier.events or not conflict(earlier.request, operation.request):
                continue
            if waiter.in_line_by and waiter.in_line_by < operation.first_sent:
                waiter.passed_by.append((seconds, operation.key))
            elif operation.first_sent < attempt.sent:
                self._tally.saw("waiter served before a later one that it conflicts with")

    def answered(self, attempt, seconds, undisturbed_since):
        """A place may lapse while commits stall or the clock steps, and one whose request failed is given up."""
        waiter = self._waiters.pop(attempt, None)
        if attempt.unsure or attempt.operation.kind != "claim":
            return
        for other, behind in self._waiters.items():
            if other.node is attempt.node and other.sent < attempt.sent:
                behind.in_line_by = behind.in_line_by or seconds
        for when, key in waiter.passed_by if waiter and undisturbed_since < attempt.sent else ():
            time_left = attempt.sent + attempt.operation.request["wait_seconds"] - when
            if attempt.answer or (attempt.refusal["code"] == "lease_held" and time_left > _LEAVING_SECONDS):
                self._tally.violated("fair", f"{key} was granted while {attempt} waited, which was in line before")


def _waits(operation):
    return operation.kind == "claim" and operation.request["wait_seconds"]
