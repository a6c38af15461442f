"""What clients asked and were told, held against the events of each: durable, once and read-only-resume."""

from dataclasses import dataclass, field

_UNDER_A_LEASE = {"lease_lost"}
_ON_A_THREAD = {"thread_state"}

# Each kind of write: the events that it may append, and the refusals that the traffic gives cause for.
_WRITES = {
    "join": ({"participant.added"}, set()),
    "add": ({"thread.posted", "thread.superseded"}, {"cycle", "plan_too_large", "lease_held"} | _ON_A_THREAD),
    "plan": ({"thread.planned"}, {"cycle", "plan_too_large"} | _ON_A_THREAD),
    "reply": ({"lease.renewed", "thread.replied"}, {"rubric_rejected"} | _UNDER_A_LEASE),
    "close": ({"thread.closed"}, {"lease_held"} | _ON_A_THREAD),
    "reopen": ({"thread.reopened"}, {"lease_held"} | _ON_A_THREAD),
    "withdraw post": ({"content.withdrawn"}, {"not_withdrawable"}),
    "withdraw question": ({"content.withdrawn"}, {"not_withdrawable"}),
    "next": ({"lease.granted"}, set()),
    "claim": ({"lease.granted"}, {"lease_held"} | _ON_A_THREAD),
    "renew": ({"lease.renewed"}, _UNDER_A_LEASE),
    "renew many": ({"lease.renewed"}, set()),
    "status": ({"lease.status"}, {"unfinished_work"} | _UNDER_A_LEASE),
    "release": ({"lease.released"}, _UNDER_A_LEASE),
    "offer": ({"lease.offered"}, _UNDER_A_LEASE),
    "accept": ({"lease.handed_over", "lease.accepted"}, {"no_offer"} | _UNDER_A_LEASE),
    "decline": ({"lease.declined"}, {"no_offer"} | _UNDER_A_LEASE),
    "revoke": ({"lease.revoked"}, _UNDER_A_LEASE),
    "comment": ({"thread.commented"}, set()),
    "ask": ({"question.asked"}, _ON_A_THREAD),
    "answer": ({"question.answered"}, {"already_answered", "question_withdrawn"}),
    "submit": ({"thread.submitted", "lease.released"}, {"unfinished_work"} | _UNDER_A_LEASE | _ON_A_THREAD),
    "review": ({"thread.reviewed"}, {"not_in_review", "stale_submission", "forbidden", "unfinished_work"}),
    "acknowledge": ({"inbox.acknowledged"}, set()),
    "register apparatus": ({"apparatus.registered", "apparatus.coefficient_set"}, set()),
    "open task": ({"task.opened"}, set()),
    "call tool": (
        {f"task.{each}" for each in ("searched", "retrieved", "calibrated", "estimated", "integrated", "finished")}
        | {"task.erred"},
        {"invalid_tool_call"},
    ),
}
_READ = (set(), set())
_KINDS = _WRITES | {"show task": (set(), {"not_found"})}
_AS_ASKED = ("state", "decision", "to", "mode", "resources", "ttl_seconds")
_ONE_FOR_EACH = {"renew many": "lease_id", "submit": "thread_id"}


@dataclass(slots=True, eq=False)
class Operation:
    """A read, or a write with all its tries. `about` are the ids in its path. The checker fills in the rest."""

    actor: str
    key: str
    kind: str
    about: tuple
    request: dict
    first_sent: float | None = None
    events: list = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Attempt:
    """One try. When it was `sent`, the log ended at `seq` and `steady`, and was or was not `carried_out` already."""

    operation: Operation
    node: object
    sent: float
    seq: int
    steady: int
    carried_out: bool
    answer: dict | None = None
    refusal: dict | None = None
    unsure: bool = False

    def __str__(self):
        return f"{self.operation.key} ({self.operation.kind})"


def check_event(event, attempt, tally):
    """A participant's event belongs to the operation that they have under way."""
    if attempt is None:
        return tally.violated("once", f"event {event.seq} is by {event.actor}, who had sent nothing")
    operation = attempt.operation
    if operation.kind not in _WRITES:
        return tally.violated("read-only-resume", f"{attempt} only reads, and appended event {event.seq}")
    if event.type not in _WRITES[operation.kind][0]:
        tally.violated("once", f"{attempt} did not ask for event {event.seq}, {event.type}")
    each = _ONE_FOR_EACH.get(operation.kind)
    if attempt.carried_out or any(
        (earlier.type, earlier.data.get(each)) == (event.type, event.data.get(each)) for earlier in operation.events
    ):
        tally.violated("once", f"{attempt} appended event {event.seq}, after event {operation.events[0].seq}")
    for name in _AS_ASKED:
        if name in operation.request and event.data.get(name, operation.request[name]) != operation.request[name]:
            tally.violated("durable", f"event {event.seq} has another `{name}` than {attempt} asked for")
    return operation.events.append(event)


def check_answer(attempt, tally):
    operation, answer = attempt.operation, attempt.answer
    seqs = [event.seq for event in operation.events]
    if attempt.unsure:
        if operation.kind in _WRITES:
            tally.saw("unknown outcome, carried out" if seqs else "unknown outcome, not carried out")
        return
    tally.saw("retry of a write that was carried out", attempt.carried_out)
    if attempt.refusal:
        code = attempt.refusal["code"]
        tally.count("refusals", code)
        if code not in _KINDS.get(operation.kind, _READ)[1]:
            tally.violated("unexpected", f"{attempt} was refused: {attempt.refusal}")
        if attempt.carried_out and code != "invalid_tool_call":
            tally.violated("once", f"{attempt} was carried out as event {seqs[-1]}, and its retry was refused")
    elif attempt.carried_out and (answer or {}).get("seq") not in seqs:
        tally.violated("once", f"{attempt} was carried out as event {seqs[-1]}, and its retry got another answer")
    elif _says_it_wrote(operation, answer):
        tally.saw("acknowledged write")
        if answer["seq"] not in seqs:
            tally.violated("durable", f"{attempt} was acknowledged as event {answer['seq']}, and is not in the log")


def _says_it_wrote(operation, answer):
    """A change of plan and an acknowledgement may have had nothing to do. Their effect is checked in the model."""
    if operation.kind == "renew many":
        return bool(answer["items"])
    return answer and operation.kind in _WRITES and operation.kind not in ("plan", "acknowledge")
