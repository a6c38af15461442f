"""The checker's model of threads and their plans. It stores no readiness, and works it out afresh at each question."""

from dataclasses import dataclass, field
from itertools import islice

from tests.simulation.checker.leases import GRANTS

_FINISHED = ("done", "abandoned", "superseded")


@dataclass(slots=True, eq=False)
class Thread:
    """A claimed thread is `open` here, with a `lease`. `questions` has the `seq` of each, and `status` is an event."""

    id: str
    author: str
    seq: int
    priority: int = 2
    after: list = field(default_factory=list)
    parent: str | None = None
    not_before: int | None = None
    paths: list = field(default_factory=list)
    state: str = "open"
    status: object = None
    lease: object = None
    questions: dict = field(default_factory=dict)
    submission: str | None = None
    withdrawn: bool = False

    def holder_at(self, now):
        return self.lease.holder if self.lease and self.lease.valid_at(now) else None

    @property
    def rank(self):
        return self.priority, self.seq

    @property
    def shelved(self):
        return self.withdrawn and self.state not in _FINISHED


class Work:
    def __init__(self, leases):
        self._leases, self._successors = leases, {}
        self.threads, self.unfinished = {}, {}

    def latest(self, most):
        return islice(reversed(self.threads.values()), most)

    def current(self, thread_id):
        """The id that stands for a thread in a plan: its own, or that of its last successor."""
        while thread_id in self._successors:
            thread_id = self._successors[thread_id]
        return thread_id

    def lineage(self, thread):
        """The thread and its ancestors."""
        yield thread
        while thread.parent:
            yield (thread := self.threads[thread.parent])

    def under(self, lease):
        resources = lease.grant["resources"]
        return [self.threads[each.removeprefix("thread:")] for each in resources if each.startswith("thread:")]

    def waits(self, thread, now):
        """Each thing that an unfinished thread waits on, as its kind and its id."""
        for question in thread.questions:
            yield "question", question
        if thread.submission:
            yield "review", thread.submission
        for each in self.lineage(thread):
            if each.not_before and now.wall < each.not_before:
                yield "date", each.id
            for dependency in each.after:
                if self.threads[dependency].state != "done":
                    yield "dependency", dependency
        for other in self.unfinished.values():
            if other.parent == thread.id:
                yield "child", other.id

    def why_not_ready(self, thread, now):
        """The first reason, or None if it is ready."""
        if thread.state != "open":
            return thread.state
        if thread.withdrawn or thread.holder_at(now):
            return "withdrawn" if thread.withdrawn else "claimed"
        return next(self.waits(thread, now), [None])[0]

    def ready(self, now):
        """In the order of `next`."""
        found = (each for each in self.unfinished.values() if not self.why_not_ready(each, now))
        return sorted(found, key=lambda each: each.rank)

    def dead_ends(self):
        """Each unfinished thread with each abandoned or withdrawn one that it waits on."""
        found = set()
        for thread in self.unfinished.values():
            for dependency in map(self.threads.get, thread.after):
                if dependency.state == "abandoned" or dependency.shelved:
                    found.add((thread, dependency))
            if thread.shelved and thread.parent in self.unfinished:
                found.add((self.threads[thread.parent], thread))
        return found

    def apply(self, event):
        data = event.data
        if event.type == "thread.posted":
            self.threads[data["thread_id"]] = thread = Thread(data["thread_id"], event.actor, event.seq)
            _set_plan(thread, data["plan"])
            self._set_state(thread, "open", None)
        elif event.type == "content.withdrawn":
            for thread in self.threads.values():
                thread.withdrawn |= thread.seq == data["seq"]
                thread.questions = {question: seq for question, seq in thread.questions.items() if seq != data["seq"]}
        elif "thread_id" in data:
            self._change(self.threads[data["thread_id"]], event)
        elif event.type in GRANTS:
            lease = self._leases.all[data["lease_id"]]
            for thread in self.under(lease):
                thread.lease, thread.submission = lease, None
                self._set_state(thread, "open", thread.status)
        elif event.type == "lease.status":
            for thread in self.under(self._leases.all[data["lease_id"]]):
                self._set_state(thread, "open" if data["state"] == "working" else data["state"], event)

    def _change(self, thread, event):
        data = event.data
        match event.type:
            case "thread.planned":
                _set_plan(thread, data["plan"])
            case "thread.closed":
                thread.submission = None
                self._set_state(thread, data["state"], event)
            case "thread.reopened":
                self._set_state(thread, "open", None)
            case "thread.superseded":
                self._supersede(thread, self.threads[data["by_thread_id"]])
            case "question.asked":
                thread.questions[data["comment_id"]] = event.seq
            case "question.answered":
                asked = thread.questions.pop(data["question_id"])
                if thread.state == "blocked" and asked < thread.status.seq:
                    self._set_state(thread, "open", None)
            case "thread.submitted":
                thread.submission = data["comment_id"]
                self._set_state(thread, "open", None)
            case "thread.reviewed":
                thread.submission = None
                if data["decision"] == "approve":
                    self._set_state(thread, "done", event)

    def _supersede(self, old, new):
        self._successors[old.id] = new.id
        self._set_state(old, "superseded", old.status)
        new.questions, old.questions, old.submission = old.questions, {}, None
        for thread in self.threads.values():
            thread.parent, thread.after = self.current(thread.parent), list(map(self.current, thread.after))

    def _set_state(self, thread, state, status):
        if thread.state != "superseded":
            thread.state, thread.status = state, status
        if thread.state in _FINISHED:
            self.unfinished.pop(thread.id, None)
        else:
            self.unfinished[thread.id] = thread


def _set_plan(thread, plan):
    thread.priority, thread.parent = plan.get("priority", 2), plan.get("parent")
    thread.after, thread.paths = plan.get("after", []), plan.get("paths", [])
    thread.not_before = plan.get("not_before")
