"""What the participants do. They pick their targets from the checker's model, as if they had just read the log."""

import asyncio
from abc import ABC, abstractmethod
from datetime import UTC, datetime

from tests.support.texts import REPLY

_BACKLOG = 24  # Unfinished threads. With more, nobody adds work.
_NAMES = [f"name:machine{number}" for number in range(10)]
_PATHS = [f"src/{folder}/{rest}" for folder in "abcdef" for rest in ("**", "one.py", "two.py")] + ["docs/**", "src/**"]
_TITLE = "Stop the billing worker from retrying declined cards"


class Agent(ABC):
    PAUSE_SECONDS = 0.03

    def __init__(self, episode, client):
        self.episode, self.name, self.do, self.chance = episode, client.name, client.do, client.chance
        self.work, self.leases = episode.checker.work, episode.checker.leases

    async def live(self):
        while not (self.episode.calm or self.episode.failed):
            await asyncio.sleep(self.chance.expovariate(1 / self.PAUSE_SECONDS))
            await getattr(self, self.weighted(self.habits()))()

    @abstractmethod
    def habits(self):
        """The names of its methods, each with how often it is chosen."""

    def weighted(self, weights):
        return self.chance.choices(list(weights), weights.values())[0]

    def maybe(self, probability):
        return self.chance.random() < probability

    def one_of(self, some):
        some = list(some)
        return self.chance.choice(some) if some else None

    def date(self, seconds_ahead):
        return datetime.fromtimestamp(self.episode.world.clock() // 10**6 + seconds_ahead, UTC).isoformat()

    def thread(self, finished=0.1):
        """Mostly an unfinished one."""
        return self.one_of(self.work.unfinished.values() if not self.maybe(finished) else self.work.latest(40))

    async def read_inbox(self, limit=8):
        """Say whether there was anything. Sometimes only a part of the page is dealt with, and sometimes none."""
        waits = not self.episode.calm and self.maybe(0.1)
        page = await self.do("inbox", limit=limit, wait_seconds=waits * 0.5)
        if page and page["items"] and self.maybe(0.9):
            notice = page["items"][-1] if self.maybe(0.8) else self.one_of(page["items"])
            await self.do("acknowledge", seq=notice["seq"])
        return bool(page and page["items"])


class Worker(Agent):
    """It plans, takes work and does it. `held` are the leases that it believes itself to hold."""

    def __init__(self, episode, client):
        super().__init__(episode, client)
        self.held = []

    def habits(self):
        always = {"add": 9, "plan": 4, "ask": 1.5, "answer": 2, "comment": 1.5, "review": 2, "read_inbox": 3}
        always |= {"take_offer": 12, "supersede": 0.3, "list_ready": 0.7, "show": 1, "resume": 0.3}
        if not self.held:
            return always | {"take_next": 7, "claim": 14, "claim_threads": 3}
        holding = {"renew": 70, "renew_many": 4, "report": 10, "finish": 14, "release": 14, "submit": 8, "offer": 3}
        return always | holding | {"reply": 0.3, "vanish": 2, "claim": 2, "take_next": 1}

    def colleague(self):
        return self.one_of(name for name in self.episode.workers if name != self.name)

    def text(self):
        return f"What do you think, @{self.one_of(self.episode.workers)}?" if self.maybe(0.3) else "It is so."

    def some_plan(self, after):
        one, other, parent = self.thread(0.2), self.thread(0.2), self.thread()
        choices = (
            ("priority", 0.5, self.chance.randint(0, 4)),
            (after, 0.3, one and list({one.id: 0, (other or one).id: 0})[: self.chance.randint(1, 2)]),
            ("parent", 0.25, parent and parent.id),
            ("not_before", 0.15, self.date(self.chance.randint(-1, 4))),
            ("paths", 0.4, self.chance.sample(_PATHS, self.chance.randint(1, 2))),
        )
        return {field: value for field, probability, value in choices if value is not None and self.maybe(probability)}

    async def add(self):
        if len(self.work.unfinished) < _BACKLOG:
            await self.do("add", "backlog", title=_TITLE, **self.some_plan("after"))

    async def supersede(self):
        if old := self.one_of(each for each in self.work.latest(60) if each.author == self.name):
            await self.do("add", "backlog", title=_TITLE, supersedes=old.id, **self.some_plan("after"))

    async def plan(self):
        if thread := self.thread():
            undoing = [{"remove_after": thread.after[:1]}, {"parent": None}, {"not_before": None}, {"paths": None}]
            change = self.one_of(undoing) if self.maybe(0.4) else self.some_plan("add_after")
            await self.do("plan", thread.id, **change)

    async def take(self, kind, *about, **request):
        if (lease := await self.do(kind, *about, **request)) and lease["active"]:
            self.held.append(lease)

    def terms(self, waits):
        return {"ttl_seconds": self.chance.randint(1, 3), "wait_seconds": self.maybe(waits) * self.chance.randint(1, 2)}

    async def take_next(self):
        parent = self.maybe(0.15) and self.thread()
        await self.take("next", **self.terms(0.15), **({"parent": parent.id} if parent else {}))

    async def claim(self):
        resources = _NAMES if self.maybe(0.7) else [f"path:{each}" for each in _PATHS]
        wanted = self.chance.sample(resources, 1 + self.maybe(0.25))
        await self.take("claim", resources=wanted, mode="shared" if self.maybe(0.3) else "exclusive", **self.terms(0.4))

    async def claim_threads(self):
        if threads := [each for _ in range(1 + self.maybe(0.2)) if (each := self.thread())]:
            wanted = list(dict.fromkeys(f"thread:{each.id}" for each in threads))
            await self.take("claim", resources=wanted, mode="exclusive", **self.terms(0.2))

    async def take_offer(self):
        if lease := self.one_of(each for each in self.leases.unended.values() if each.offered_to == self.name):
            await (self.take("accept", lease.id) if self.maybe(0.7) else self.do("decline", lease.id))

    async def under_lease(self, kind, **request):
        """A lease that is still active afterwards is kept. A few are tried again although they are over."""
        lease = self.held.pop(self.chance.randrange(len(self.held)))
        answer = await self.do(kind, lease["id"], **request)
        if (answer and answer["active"]) or self.maybe(0.05):
            self.held.append(lease)

    async def renew(self):
        await self.under_lease("renew", **({"ttl_seconds": self.chance.randint(1, 3)} if self.maybe(0.3) else {}))

    async def renew_many(self):
        await self.do("renew many", **({"ids": [each["id"] for each in self.held]} if self.maybe(0.5) else {}))

    async def report(self):
        await self.under_lease("status", state=self.weighted({"working": 5, "blocked": 1}), note="So far.")

    async def finish(self):
        await self.under_lease("status", state=self.weighted({"done": 10, "abandoned": 1}))

    async def release(self):
        await self.under_lease("release")

    async def offer(self):
        await self.under_lease("offer", to=self.colleague())
        await asyncio.sleep(self.chance.uniform(0, 1))

    def held_thread(self):
        first = self.held[0]["resources"][0] if self.held else ""
        return self.work.threads.get(first.removeprefix("thread:"))

    async def submit(self):
        if self.held_thread():
            to = self.colleague() if self.maybe(0.5) else None
            await self.do("submit", self.held.pop(0)["id"], to=to, note=self.text())

    async def reply(self):
        if thread := self.held_thread():
            await self.do("reply", thread.id, body=REPLY, lease_id=self.held[0]["id"])

    async def vanish(self):
        """It comes back at about the time of an expiry, and may go on as if nothing had happened."""
        self.episode.checker.tally.count("mishaps of clients", "holder vanishes")
        await asyncio.sleep(self.held[0]["ttl_seconds"] + self.chance.uniform(-0.3, 0.5))
        if self.maybe(0.5):
            self.held.clear()

    async def ask(self):
        if thread := (self.maybe(0.7) and self.held_thread()) or self.thread():
            await self.do("ask", thread.id, body=self.text(), to=self.colleague() if self.maybe(0.5) else None)
            if thread is self.held_thread() and self.maybe(0.4):
                await self.do("status", self.held[0]["id"], state="blocked")

    async def answer(self):
        if question := self.one_of(each for thread in self.work.unfinished.values() for each in thread.questions):
            await self.do("answer", question, body=self.text())

    async def comment(self):
        if thread := self.thread():
            await self.do("comment", thread.id, body=self.text())

    async def review(self):
        if thread := self.one_of(each for each in self.work.unfinished.values() if each.submission):
            decision = self.weighted({"approve": 2, "request_changes": 1})
            await self.do("review", thread.id, decision=decision, body=self.text(), submission_id=thread.submission)

    async def list_ready(self):
        await self.do("ready", ready=True, limit=10)

    async def show(self):
        if thread := self.thread():
            await self.do("show", thread.id)

    async def resume(self):
        if thread := self.thread():
            await self.do("resume", thread.id)


class Admin(Agent):
    """It closes, withdraws and revokes, and sees to work that is stuck."""

    PAUSE_SECONDS = 0.02

    def habits(self):
        return {"tend": 12, "close": 1.5, "reopen": 1, "withdraw": 0.6, "revoke": 1}

    async def tend(self):
        if thread := self.thread(finished=0):
            await self.unstick(thread)

    async def unstick(self, thread):
        """Remove one thing that no worker's `next` would ever get past, and say whether there was one."""
        awaited = (self.work.threads[each] for above in self.work.lineage(thread) for each in above.after)
        if thread.withdrawn:
            await self.do("close", thread.id, state="done")
        elif thread.state == "blocked":
            await self.do("reopen", thread.id)
        elif abandoned := self.one_of(each for each in awaited if each.state == "abandoned"):
            await self.do("reopen", abandoned.id)
        elif self.episode.calm and thread.questions:
            await self.do("answer", self.one_of(thread.questions), body="Yes.")
        elif self.episode.calm and thread.submission:
            await self.do("review", thread.id, decision="request_changes", body="Once more.")
        else:
            return False
        return True

    async def close(self):
        if thread := self.thread():
            await self.do("close", thread.id, state=self.one_of(["done", "abandoned"]))

    async def reopen(self):
        if thread := self.thread(finished=1):
            await self.do("reopen", thread.id)

    async def withdraw(self):
        if thread := self.thread():
            question = self.one_of(thread.questions)
            await (self.do("withdraw question", question) if question else self.do("withdraw post", thread.id))

    async def revoke(self):
        if lease := self.one_of(self.leases.unended):
            await self.do("revoke", lease, reason="It is needed elsewhere.")

    async def finish_everything(self):
        """Once the others have stopped and their leases have run out, all work must come out of `next`.

        With nobody else writing, it must also wake by itself for a date and for an expiry.
        """
        while not self.episode.failed and any([await self.unstick(it) for it in list(self.work.unfinished.values())]):
            pass
        await self.take_all()
        await self.do("add", "backlog", title=_TITLE, not_before=self.date(2))
        if await self.do("next", ttl_seconds=1, wait_seconds=5):
            await self.take_all()

    async def take_all(self):
        while self.work.unfinished and not self.episode.failed and (lease := await self.do("next", wait_seconds=5)):
            await self.do("status", lease["id"], state="done")


class Follower(Agent):
    """A reader who pages through the log."""

    PAUSE_SECONDS = 0.5
    seen = 0

    def habits(self):
        return {"follow": 1}

    async def follow(self):
        page = await self.do("follow", after=self.seen, limit=200)
        if page and page["items"]:
            self.seen = page["items"][-1]["seq"]
        return bool(page and page["items"])
