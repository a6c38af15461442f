"""What `next` and the lists give out, held against the model of work: ready-only and eventually-offered."""

from functools import cache

from tests.faults.checker.leases import conflict, instant


class Offers:
    """A thread is on offer while it is ready and its paths are free."""

    def __init__(self, work, leases, tally):
        self._work, self._leases, self._tally = work, leases, tally
        self._since = {}  # For each thread on offer, with its priority and its lineage: since when that has been so.

    def refresh(self, now, seconds):
        held = [each for lease in self._leases.valid(now) for each in lease.grant["resources"] if each[:5] == "path:"]
        on_offer = (
            (thread, thread.rank, tuple(self._work.lineage(thread)))
            for thread in self._work.ready(now)
            if not any(_overlap(f"path:{path}", other) for path in thread.paths for other in held)
        )
        self._since = {each: self._since.get(each, seconds) for each in on_offer}

    def forget(self):
        self._since = {}

    def _on_offer(self, request, since):
        parent = self._work.threads.get(self._work.current(request.get("parent")))
        for (thread, _, lineage), began in self._since.items():
            if began < since and (not parent or parent in lineage[1:]):
                yield thread

    def check_grant(self, event, attempt):
        """This comes before the model has the event."""
        work, request = self._work, attempt.operation.request
        thread = work.threads[event.data["resources"][0].removeprefix("thread:")]
        if reason := work.why_not_ready(thread, event.at):
            self._tally.violated("ready-only", f"event {event.seq} gives out {thread.id} in spite of: {reason}")
        if event.data["resources"][1:] != [f"path:{each}" for each in thread.paths]:
            self._tally.violated("ready-only", f"event {event.seq} gives out {thread.id} without its paths")
        if "parent" in request and work.current(request["parent"]) not in [it.id for it in work.lineage(thread)][1:]:
            self._tally.violated("ready-only", f"event {event.seq} gives out {thread.id}, which was not asked for")
        for other in self._on_offer(request, attempt.sent):
            if other.rank < thread.rank:
                self._tally.violated("eventually-offered", f"event {event.seq} passes over {other.id} for {thread.id}")
        self._tally.saw("work given out")
        for other in work.unfinished.values():
            if other.rank < thread.rank and "parent" not in request:
                self._tally.saw(f"more urgent work held back: {work.why_not_ready(other, event.at) or 'paths'}")

    def check_nothing_given(self, attempt):
        self._tally.saw("`next` had nothing to give")
        for thread in self._on_offer(attempt.operation.request, attempt.sent):
            self._tally.violated("eventually-offered", f"{attempt} got nothing, while {thread.id} was on offer")

    def check_list(self, attempt, now):
        listed = [each["id"] for each in attempt.answer["items"]]
        ready = [each.id for each in self._work.ready(now)]
        self._tally.saw("list of ready work")
        if early := [each for each in listed if each not in ready]:
            self._tally.violated("ready-only", f"{attempt} lists {early}, which are not ready")
        elif listed != ready[: attempt.operation.request["limit"]]:
            self._tally.violated("eventually-offered", f"{attempt} lists {listed}, and ready are {ready}")

    def check_thread(self, attempt, now):
        shown = attempt.answer
        thread = self._work.threads[shown["id"]]
        due = set(self._work.waits(thread, now)) if thread.id in self._work.unfinished else set()
        said = {(each["kind"], each["id"]) for each in shown["waiting_on"]}
        reason = self._work.why_not_ready(thread, now)
        if due - said or (shown["ready"] and reason):
            self._tally.violated("ready-only", f"{attempt} has {thread.id} wait on {said}, and not on {due or reason}")
        elif said - due or not (shown["ready"] or reason):
            self._tally.violated("eventually-offered", f"{attempt} has {thread.id} wait on {said}, and not on {due}")

    def check_plan(self, event, request):
        """The model takes its plans from the log, so the log must have them as they were asked for."""
        thread, current = self._work.threads[event.data["thread_id"]], self._work.current
        added = request.get("after") or request.get("add_after") or ()
        asked = {name: request[name] for name in ("priority", "parent", "not_before", "paths") if name in request}
        spelled = {"parent": current, "not_before": lambda it: it and instant(it), "paths": lambda it: it or []}
        if (
            any(getattr(thread, name) != spelled.get(name, int)(value) for name, value in asked.items())
            or any(current(each) not in thread.after for each in added)
            or any(current(each) in thread.after for each in request.get("remove_after", ()))
        ):
            self._tally.violated("durable", f"event {event.seq} has the plan {event.data['plan']} for {request}")

    def check_all_finished(self, now):
        for thread in self._work.unfinished.values():
            reason = self._work.why_not_ready(thread, now)
            self._tally.violated("eventually-offered", f"{thread.id} was never given out. In its way: {reason}")


@cache
def _overlap(path, other):
    return conflict({"mode": "exclusive", "resources": [path]}, {"mode": "exclusive", "resources": [other]})
