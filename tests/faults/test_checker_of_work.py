"""The checker's rules for plans, notices and tasks, on a small sound history that is then spoiled in one way."""

from datetime import UTC, datetime

import pytest

from tests.faults.checker import leases, notices, plans, tasks, writes
from tests.faults.history import Exchange, History, Webhook


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


class Story(History):
    """Lead plans `b` after `a`. Ada asks about `a`, and later submits it. Once it is approved, she finishes `b`."""

    def __init__(self):
        super().__init__()
        self.time = 100
        self.add("a")
        self.add("b", after=["a"])
        self.take("a", "ls_1")
        self.say("ada", "ask", "question.asked", comment_id="qu", to=None)  # 4
        self.emit("server", "lease.expired", lease_id="ls_1", holder="ada", seconds=10)
        self.say("lead", "answer", "question.answered", comment_id="an", question_id="qu")  # 6
        self.take("a", "ls_2")
        self.emit("ada", "lease.renewed", lease_id="ls_2", expires_at=at(self.time + 6))  # 8
        self.wrote("ada", "renew_many", {"ids": ["ls_1", "ls_2"], "ttl_seconds": 5}, items=[self.held], lost=["ls_1"])
        self.emit("ada", "thread.submitted", {"body": "x"}, thread_id="a", lease_id="ls_2", to=None)  # 9
        self.emit("ada", "lease.released", lease_id="ls_2")
        self.wrote("ada", "submit", {"note": "x"}, "ls_2")
        self.say("lead", "review", "thread.reviewed", comment_id="re", decision="approve")  # 11
        self.first = self.inbox({4: "question", 9: "review_requested"})
        self.emit("lead", "inbox.acknowledged", through=9)
        self.wrote("lead", "ack", {"seq": 9})
        self.take("b", "ls_3")  # 13
        self.finish("ls_3")
        self.second = self.inbox({14: "done"})
        self.derive("one", "task.estimated", fact_id="f1")
        self.derive("one", "task.integrated", fact_id="f2", parameter_fact_id="f1")
        self.arrivals = [
            {"id": f"m{seq}", "seq": seq, "kind": kind, "taken": taken}
            for seq, kind, taken in [(4, "question", False), (4, "question", True), (14, "done", True)]
        ]
        self.webhooks = {"hook": Webhook("lead", ["question", "done"], self.arrivals)}

    def emit(self, actor, kind, content=None, seconds=1, **data):
        self.time += seconds
        envelope = {"seq": len(self.log) + 1, "at": at(self.time), "type": kind, "actor": actor, "subject": "x"}
        self.log.append(envelope | {"data": data, "content": content})

    def wrote(self, who, kind, request, lease_id=None, **answer):
        seq = len(self.log)
        exchange = Exchange(who, f"k{seq}", kind, lease_id, request, self.time - 0.1, self.time + 0.1, 201)
        exchange.answer = {"seq": seq, **answer}
        self.exchanges.append(exchange)

    def add(self, name, **plan):
        self.emit("lead", "thread.posted", {"title": name}, thread_id=name, topic="backlog", plan=plan)
        self.wrote("lead", "add", {"title": name, "after": [], **plan}, id=name)

    def take(self, name, lease_id, who="ada"):
        lease = {"resources": [f"thread:{name}"], "mode": "exclusive", "holder": who, "fence": len(self.log)}
        self.emit(who, "lease.granted", lease_id=lease_id, expires_at=at(self.time + 6), **lease)
        self.held = lease | {"id": lease_id, "active": True, "previous": None, "remaining_seconds": 5}
        self.wrote(who, "next", {"ttl_seconds": 5}, **self.held)

    def finish(self, lease_id):
        self.emit("ada", "lease.status", {"note": "x"}, lease_id=lease_id, state="done")
        self.wrote("ada", "status", {"state": "done", "note": "x"}, lease_id)

    def say(self, who, act, kind, **data):
        self.emit(who, kind, {"body": act}, thread_id="a", **data)
        self.wrote(who, act, {"body": act}, id=data["comment_id"])

    def inbox(self, kinds, who="lead"):
        items = [{"seq": seq, "id": f"nt_{seq}", "kind": kind} for seq, kind in kinds.items()]
        page = {"items": items, "next": None}
        self.exchanges.append(Exchange(who, "page", "inbox", None, None, self.time + 0.2, self.time + 0.3, 200, page))
        return items

    def derive(self, task, kind, **fact):
        self.emit(task, kind, {"fact": fact, "rationale": kind}, task_id=task)
        self.wrote("solver", "tool", {"rationale": kind}, result=fact)
        self.exchanges[-1].task_id = task


def check(story):
    return [found for part in (leases, writes, plans, notices, tasks) for found in part.check(story)]


def take_new(story, *pieces):
    """Add pieces, and take the last."""
    for name, plan in pieces:
        story.add(name, **plan)
    story.take(name, "ls_4")


def take_parent(story):
    story.add("c")
    story.add("d", parent="c")
    story.take("c", "ls_4")


def taken_over(story):
    story.log[6]["actor"] = "bo"
    story.inbox({5: "lease_lost", 6: "answer", 11: "approved"}, "ada")


SPOILED = [
    ("ready-only", "waits on the dependency c", lambda h: take_new(h, ("c", {}), ("d", {"after": ["c"]}))),
    (
        "ready-only",
        "gives out e while it waits on the dependency c",
        lambda h: take_new(h, ("c", {}), ("d", {"after": ["c"]}), ("e", {"parent": "d"})),
    ),
    ("ready-only", "waits on the child d", take_parent),
    ("ready-only", "waits on the question qu", lambda h: h.log.pop(5)),
    ("ready-only", "waits on a review", lambda h: (h.log.pop(10), h.take("a", "ls_4"))),
    ("urgent-first", "ahead of c", lambda h: take_new(h, ("c", {}), ("d", {}))),
    ("urgent-first", "ahead of d", lambda h: (h.add("c"), h.add("d", priority=1), h.take("c", "ls_4"))),
    ("done-once", "gives out a, which is done", lambda h: h.take("a", "ls_4")),
    ("done-once", "finishes b a second time", lambda h: h.finish("ls_3")),
    ("told-once", "notice 4 again", lambda h: h.first.append(h.first[0])),
    ("told-once", "notice 9 again", lambda h: h.second.insert(0, h.first[1])),
    ("told-once", "leaves out notice 4", lambda h: h.first.pop(0)),
    ("told-once", "leaves out notice 14", lambda h: h.second.clear()),
    ("told-once", "leaves out notice 7", taken_over),
    ("told-once", "which lead is not owed", lambda h: h.inbox({14: "done", 15: "answer"})),
    ("told-once", "under another id", lambda h: h.inbox({14: "done"})[0].update(id="nt_x")),
    ("delivered", "never delivered notice 14", lambda h: h.arrivals.pop()),
    ("delivered", "sent notice 14 before 4 was taken", lambda h: h.arrivals.pop(1)),
    ("delivered", "no id of its own for notice 4", lambda h: h.arrivals[1].update(id="other")),
    ("delivered", "no id of its own for notice 14", lambda h: h.arrivals[2].update(id="m4")),
    ("delivered", "no notice of its", lambda h: h.arrivals[2].update(kind="answer")),
    ("task-scoped", "event 17 gives two", lambda h: h.derive("two", "task.integrated", fact_id="f3", of_fact_id="f1")),
    ("task-scoped", "the answer to k16 gives two", lambda h: setattr(h.exchanges[-1], "task_id", "two")),
    ("fenced", "(thread.submitted) is written under ls_1", lambda h: h.log[8]["data"].update(lease_id="ls_1")),
    ("one-holder", "told that ls_2 had ended", lambda h: h.exchanges[6].answer["lost"].append("ls_2")),
    ("durable", "k8 was acknowledged", lambda h: h.exchanges[6].answer["lost"].clear()),
    ("durable", "k10 was acknowledged", lambda h: h.log.pop(8)),
    ("durable", "k2 was acknowledged", lambda h: h.log[1]["data"]["plan"].clear()),
    ("once", "event 17 repeats", lambda h: h.log.append(h.log[3] | {"seq": 17})),
]


def test_a_sound_history_passes():
    assert check(Story()) == []


def test_a_message_may_come_again_late():
    story = Story()
    story.arrivals.append(story.arrivals[1])
    assert check(story) == []


@pytest.mark.parametrize("shown", [{14: "done"}, {}])
def test_an_acknowledgement_with_no_sure_answer_may_or_may_not_count(shown):
    story = Story()
    story.exchanges.append(Exchange("lead", "k", "ack", None, {"seq": 14}, story.time, story.time))
    story.inbox(shown)
    assert check(story) == []


@pytest.mark.parametrize(("guarantee", "sign", "spoil"), SPOILED, ids=[f"{name}: {sign}" for name, sign, _ in SPOILED])
def test_each_rule_can_fail(guarantee, sign, spoil):
    story = Story()
    spoil(story)
    assert any(name == guarantee and sign in evidence for name, evidence in check(story)), check(story)
