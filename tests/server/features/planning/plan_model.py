"""Planned work by brute force. It keeps only what was said, and works everything else out anew at each question."""

from copy import deepcopy
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from tests.support.machines import Refused

# Each pattern, with the files that it stands for.
FILES = {"src/a.py": {"a"}, "src/b.py": {"b"}, "src/**": {"a", "b"}}
FINISHED = ("done", "abandoned", "superseded")


@dataclass
class Item:
    priority: int = 2
    after: list = field(default_factory=list)
    parent: int | None = None
    not_before: float | None = None
    paths: list = field(default_factory=list)
    said: str = "open"
    successor: int | None = None


@dataclass
class Hold:
    holder: str
    item: int | None
    files: set
    ttl: float
    until: float
    id: str | None = None


class Model:
    """Threads are numbers, in the order of their posts, and time is in seconds. An edge is kept as it was given."""

    def __init__(self):
        self.items, self.holds, self.now = [], [], 0

    def latest(self, number):
        successor = self.items[number].successor
        return number if successor is None else self.latest(successor)

    def after(self, number):
        return list(dict.fromkeys(map(self.latest, self.items[number].after)))

    def parent(self, number):
        parent = self.items[number].parent
        return None if parent is None else self.latest(parent)

    def line(self, number):
        """A thread and its ancestors."""
        found = []
        while number is not None and number not in found:
            found.append(number)
            number = self.parent(number)
        return found

    def current(self):
        return [number for number, item in enumerate(self.items) if item.successor is None]

    def children(self, number):
        return [each for each in self.current() if self.parent(each) == number]

    def valid(self):
        return [hold for hold in self.holds if self.now < hold.until]

    def hold_on(self, number):
        return next((hold for hold in self.valid() if hold.item == number), None)

    def state(self, number):
        item = self.items[number]
        if item.successor is not None:
            return "superseded"
        return "claimed" if item.said == "open" and self.hold_on(number) else item.said

    def waits(self, number):
        """Each as its kind, the thread that it names, and the ancestor that it comes through."""
        if self.state(number) in FINISHED:
            return set()
        found = {("child", each, None) for each in self.children(number) if self.state(each) not in FINISHED}
        for each in self.line(number):
            through, date = None if each == number else each, self.items[each].not_before
            found |= {("dependency", other, through) for other in self.after(each) if self.state(other) != "done"}
            found |= {("date", each, through)} if date is not None and self.now < date else set()
        return found

    def ready(self):
        found = [each for each in self.current() if self.state(each) == "open" and not self.waits(each)]
        return sorted(found, key=lambda each: self.items[each].priority)

    def frees(self, number):
        then = deepcopy(self)
        if self.state(number) not in FINISHED:
            then.items[number].said = "done"
        return [each for each in then.ready() if each not in self.ready()]

    def edges(self):
        """What each thread would wait on if nothing were finished."""
        return {
            each: {*self.children(each), *(other for above in self.line(each) for other in self.after(above))}
            for each in self.current()
        }

    def add(self, supersedes, **plan):
        def change():
            item = Item()
            if supersedes is not None:
                item = deepcopy(self.items[supersedes])
                item.said, self.items[supersedes].successor = "open", len(self.items)
            self.items.append(item)
            self._edit(len(self.items) - 1, **plan)

        if supersedes is not None:
            self._require_current(supersedes)
            self._require_unheld(supersedes)
        self._unless_cyclic(change)

    def plan(self, number, **edit):
        self._require_current(number)
        self._unless_cyclic(lambda: self._edit(number, **edit))

    def claim(self, who, number, paths, ttl):
        if number is not None and self.state(number) in FINISHED:
            raise Refused("thread_state")
        files = {file for pattern in paths for file in FILES[pattern]}
        if any(hold.files & files or hold.item == number is not None for hold in self.valid()):
            raise Refused("lease_held")
        if number is not None:
            self.items[number].said = "open"
        self.holds.append(Hold(who, number, files, ttl, self.now + ttl))
        return self.holds[-1]

    def claim_next(self, who, under, ttl):
        for each in self.ready():
            if under is None or self.latest(under) in self.line(each)[1:]:
                try:
                    return self.claim(who, each, self.items[each].paths, ttl)
                except Refused:
                    continue
        return None

    def renew(self, hold):
        self._require_valid(hold)
        hold.until = self.now + hold.ttl

    def release(self, hold):
        self._require_valid(hold)
        hold.until = self.now

    def hand_over(self, hold, to):
        self.release(hold)
        if hold.item is not None:
            self.items[hold.item].said = "open"
        self.holds.append(Hold(to, hold.item, hold.files, hold.ttl, self.now + hold.ttl))
        return self.holds[-1]

    def status(self, hold, state):
        self._require_valid(hold)
        if hold.item is not None:
            if state == "done" and any(kind != "date" for kind, *_ in self.waits(hold.item)):
                raise Refused("unfinished_work")
            self.items[hold.item].said = "open" if state == "working" else state
        hold.until = self.now if state in FINISHED else self.now + hold.ttl

    def close_or_reopen(self, number, state):
        self._require_unheld(number)
        self._require_current(number)
        if self.state(number) in (("open",) if state == "open" else FINISHED):
            raise Refused("thread_state")
        self.items[number].said = state

    def _edit(self, number, add_after=(), remove_after=(), **parts):
        item, removed = self.items[number], set(map(self.latest, remove_after))
        item.after = [each for each in (*item.after, *add_after) if self.latest(each) not in removed]
        vars(item).update(parts)

    def _unless_cyclic(self, change):
        before = deepcopy(self.items)
        change()
        try:
            TopologicalSorter(self.edges()).prepare()
        except CycleError:
            self.items = before
            raise Refused("cycle") from None

    def _require_current(self, number):
        if self.items[number].successor is not None:
            raise Refused("thread_state")

    def _require_unheld(self, number):
        if self.hold_on(number):
            raise Refused("lease_held")

    def _require_valid(self, hold):
        if self.now >= hold.until:
            raise Refused("lease_lost")
