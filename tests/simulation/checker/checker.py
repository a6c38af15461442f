"""Holds an episode against the guarantees as it goes on. It imports nothing from Passdown, and knows only the docs.

It is told of each request, each answer and each commit, and reads the events from the database's file.
"""

from tests.simulation.checker import operations
from tests.simulation.checker.leases import GRANTS, Leases, Line
from tests.simulation.checker.log import Log
from tests.simulation.checker.notices import Notices
from tests.simulation.checker.offers import Offers
from tests.simulation.checker.tally import Tally
from tests.simulation.checker.tasks import Tasks
from tests.simulation.checker.work import Work

_NO_BEARING_ON_WORK = ("lease.renewed", "lease.offered", "lease.declined", "thread.commented", "inbox.", "task.")


class Checker:
    """`seconds` tells the true time, and `clock` what the database's clock shows."""

    def __init__(self, path, seconds, clock):
        self._seconds, self._clock, self._undisturbed_since = seconds, clock, 0
        self._under_way = {}  # Each participant's tries that have no answer yet. All are of one operation.
        self.tally = tally = Tally()
        self.log, self.leases, self.tasks, self._line = Log(path, tally), Leases(tally), Tasks(tally), Line(tally)
        self.work = Work(self.leases)
        self._offers, self._notices = Offers(self.work, self.leases, tally), Notices(self.work, self.leases, tally)

    def sent(self, operation, node):
        seconds, log = self._seconds(), self.log
        operation.first_sent = operation.first_sent or seconds
        attempt = operations.Attempt(operation, node, seconds, len(log.events), log.last.steady, bool(operation.events))
        self._under_way.setdefault(operation.actor, []).append(attempt)
        self._line.sent(attempt)
        return attempt

    def committed(self):
        furnishing, actors = not self.log.events, set()
        for event in self.log.read_on(self._clock()):
            attempt = None
            if not furnishing and event.actor != "system:server":
                attempt = next(iter(self._under_way.get(event.actor, ())), None)
                operations.check_event(event, attempt, self.tally)
                actors.add(event.actor)
            self._apply(event, attempt)
        self.tally.saw("commit with the writes of several participants", len(actors) > 1)

    def _apply(self, event, attempt):
        self.tally.count("events", event.type)
        kind = attempt and attempt.operation.kind
        if event.type in GRANTS and kind == "next":
            self._offers.check_grant(event, attempt)
        elif event.type in GRANTS and kind == "claim":
            self._line.granted(attempt.operation, self._seconds())
        reasons = self._notices.reasons(event)
        self.leases.apply(event)
        self.work.apply(event)
        if event.type.startswith("task."):
            self.tasks.apply(event)
        if attempt and event.type in ("thread.posted", "thread.planned"):
            self._offers.check_plan(event, attempt.operation.request)
        bears_on_work = not event.type.startswith(_NO_BEARING_ON_WORK)
        self._notices.tell(event, reasons, bears_on_work)
        if bears_on_work:
            self._offers.refresh(event.at, self._seconds())

    def answered(self, attempt):
        operation, now = attempt.operation, self.log.moment(self._clock())
        self._under_way[operation.actor].remove(attempt)
        operations.check_answer(attempt, self.tally)
        self._line.answered(attempt, self._seconds(), self._undisturbed_since)
        if attempt.unsure:
            return
        if operation.actor.startswith("task:"):
            self.tasks.check_answer(attempt)
        elif attempt.refusal:
            self.leases.check_refusal(attempt)
        elif operation.kind == "next" and not attempt.answer:
            self._offers.check_nothing_given(attempt)
        elif operation.kind == "ready":
            self._offers.check_list(attempt, now)
        elif operation.kind == "show":
            self._offers.check_thread(attempt, now)
        elif operation.kind == "inbox":
            self._notices.check_page(attempt)
        elif operation.kind == "acknowledge":
            self._notices.check_acknowledged(attempt)
        elif operation.kind == "follow":
            self.log.check_page(operation.request["after"], operation.request["limit"], attempt.answer["items"])

    def disturbed(self, seconds):
        """The clock has stepped, or commits will stall for so long. A place in line may lapse, and a date be undone."""
        self._undisturbed_since = max(self._undisturbed_since, self._seconds() + seconds)
        self._offers.forget()

    def rebuilding(self):
        """The tables, to be handed to `rebuilt`."""
        self.log.check_unchanged()
        return self.log.tables()

    def told_root(self, size, root):
        if (size, root) != (len(self.log.events), self.log.root()):
            self.tally.violated("append-only", f"the root at size {size} is not that of the events as they came")

    def rebuilt(self, before):
        """Whether it failed or not, a rebuild leaves every row of every table as it was."""
        after = self.log.tables()
        self.tally.saw("row compared after a rebuild", sum(map(len, before.values())))
        if differing := [name for name in before if before[name] != after[name]]:
            self.tally.violated("replayable", f"a rebuild changed the tables {differing}")

    def ended(self, followed):
        """All work has been asked for, all inboxes are read, and a follower has come to the end of the log."""
        self._offers.check_all_finished(self.log.moment(self._clock()))
        self._notices.check_all_read()
        if followed != len(self.log.events):
            self.tally.violated("gapless", f"a follower stops at event {followed} of {len(self.log.events)}")
