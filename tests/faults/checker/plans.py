"""The checker's model of the backlog, whose pieces the traffic takes only with `next`."""

from dataclasses import dataclass, field

from tests.faults.checker.leases import ends_lease, instant


@dataclass
class Piece:
    """`held_until` and `lost` are of the last lease on it, which `holder` had."""

    author: str
    rank: tuple[int, int]
    after: list[str]
    parent: str | None
    children: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    submitter: str | None = None
    done: bool = False
    holder: str | None = None
    held_until: int = 0
    lost: bool = False

    def holder_at(self, event):
        return self.holder if instant(event["at"]) < self.held_until else None


class Backlog:
    def __init__(self):
        self.pieces, self._leased = {}, {}

    def follow(self, log):
        """Each event, with the id of the piece that it is about, if any. The backlog stands as it did before it."""
        for event in log:
            data = event["data"]
            if event["type"] == "thread.posted" and data["topic"] == "backlog":
                self._add(event)
            if event["type"] == "lease.granted":
                self._leased[data["lease_id"]] = data["resources"][0].removeprefix("thread:")
            name = data.get("thread_id") or self._leased.get(data.get("lease_id"))
            yield event, name if name in self.pieces else None
            if name in self.pieces:
                _apply(self.pieces[name], event)

    def _add(self, event):
        name, plan = event["data"]["thread_id"], event["data"]["plan"]
        rank = plan.get("priority", 2), event["seq"]
        self.pieces[name] = Piece(event["actor"], rank, plan.get("after", []), plan.get("parent"))
        if parent := self.pieces.get(plan.get("parent")):
            parent.children.append(name)

    def waits(self, piece):
        """What keeps a piece from being ready."""
        yield from (f"the question {each}" for each in piece.questions)
        if piece.submitter:
            yield "a review"
        yield from (f"the child {each}" for each in piece.children if not self._done(each))
        while piece:
            yield from (f"the dependency {each}" for each in piece.after if not self._done(each))
            piece = self.pieces.get(piece.parent)

    def _done(self, name):
        return name in self.pieces and self.pieces[name].done


def finishes(event):
    return event["data"].get("state") == "done" or event["data"].get("decision") == "approve"


def _apply(piece, event):
    data = event["data"]
    piece.done |= finishes(event)
    match event["type"]:
        case "question.asked":
            piece.questions[data["comment_id"]] = event["actor"]
        case "question.answered":
            piece.questions.pop(data["question_id"], None)
        case "thread.submitted":
            piece.submitter = event["actor"]
        case "thread.reviewed":
            piece.submitter = None
        case "lease.granted":
            piece.holder, piece.lost = event["actor"], False
    if ends_lease(event):
        piece.held_until, piece.lost = 0, event["type"] == "lease.expired"
    elif data.get("expires_at"):
        piece.held_until = instant(data["expires_at"])


def check(history):
    backlog = Backlog()
    for event, name in backlog.follow(history.log):
        if not name:
            continue
        piece, where = backlog.pieces[name], f"event {event['seq']}"
        if piece.done and finishes(event):
            yield "done-once", f"{where} finishes {name} a second time"
        if event["type"] != "lease.granted":
            continue
        if piece.done:
            yield "done-once", f"{where} gives out {name}, which is done"
        for wait in backlog.waits(piece):
            yield "ready-only", f"{where} gives out {name} while it waits on {wait}"
        for other_name, other in backlog.pieces.items():
            if other.rank < piece.rank and not (other.done or other.holder_at(event) or any(backlog.waits(other))):
                yield "urgent-first", f"{where} gives out {name} ahead of {other_name}, which is ready"
