"""Random work against a model that knows only what was asked of the server, and nothing of how notices are made."""

import random
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from passdown import Refusal
from passdown.server.eventstore.read_view import current_view
from passdown.server.features.inbox.notices import present_notices, wanted_after
from passdown_domain.inbox.notices import KINDS
from tests.support.texts import REPLY

NAMES = ("ada", "Zoë", "bot", "admin")


@dataclass(eq=False)
class Work:
    id: str
    author: str
    after: list
    state: str = "open"
    reporter: str | None = None
    lease: object = None
    offered_to: str | None = None
    loser: str | None = None
    submitter: str | None = None
    questions: list = field(default_factory=list)
    asked_before_block: list = field(default_factory=list)

    @property
    def holder(self):
        return self.lease and self.lease.holder

    @property
    def finished(self):
        return self.state in ("done", "abandoned", "superseded")


class Team:
    """If a request is refused, the step ends there, and nobody may be told anything."""

    def __init__(self, app, seed):
        self.app, self.random, self.works = app, random.Random(seed), []
        self.clients = {name: app.join(name) for name in NAMES}
        self.due, self.got, self.happened = defaultdict(list), defaultdict(list), []

    def tell(self, actor, kind, work, names, mentioned=(), stranded=()):
        self.happened.append((kind, actor, work.id))
        told = dict.fromkeys(mentioned, ("mention", actor, work.id))
        told |= {name: (kind, actor, work.id) for name in names if not (kind == "comment" and name in mentioned)}
        told |= {each.author: ("stranded", actor, each.id) for each in reversed(stranded)}
        for name in told.keys() - {actor, None}:
            self.due[name].append(told[name])

    def words(self):
        mentioned = self.random.sample(NAMES, self.random.choice([0, 0, 1, 2]))
        return " ".join(["Look", *(f"@{name}" for name in mentioned * 2)]), mentioned

    def move_to(self, state, work, name):
        if state != work.state:
            waiting = [each for each in self.works if work in each.after and not each.finished]
            self.tell(name, state, work, [work.author], stranded=waiting if state == "abandoned" else ())
        work.state, work.reporter, work.submitter = state, name, None
        work.asked_before_block = list(work.questions)

    def add(self, name, work):
        after = [work] if work and not work.finished and self.random.random() < 0.6 else []
        self.works.append(Work(self.clients[name].add("Some work", after=[each.id for each in after]).id, name, after))

    def claim(self, name, work):
        work.lease = self.clients[name].claim(f"thread:{work.id}", ttl_seconds=3600)
        if work.loser not in (None, name):
            self.tell(name, "taken_over", work, [work.loser])
        work.state, work.loser, work.offered_to, work.submitter = "open", None, None, None

    def renew(self, _, work):
        self.clients[work.holder].renew_all()

    def release(self, _, work):
        self.clients[work.holder].release(work.lease)
        work.lease = None

    def report(self, _, work):
        state, name = self.random.choice(["working", "blocked", "blocked", "done", "abandoned"]), work.holder
        self.clients[name].status(work.lease, state)
        if state == "working":
            work.state, work.reporter = "open", name
        else:
            self.move_to(state, work, name)
        work.lease = None if work.finished else work.lease

    def expire(self, _, work):
        self.clients[work.holder].renew(work.lease, ttl_seconds=1)
        self.app.clock.move(1)
        self.app.sweep()
        self.lose("system:server", work)

    def revoke(self, _, work):
        self.clients["admin"].revoke_lease(work.lease, "Stop.")
        self.lose("admin", work)

    def lose(self, actor, work):
        self.tell(actor, "lease_lost", work, [work.holder])
        work.loser, work.lease = work.holder, None

    def offer(self, name, work):
        self.clients[work.holder].offer(work.lease, name)
        self.tell(work.holder, "offer", work, [name])
        if self.random.random() < 0.5:
            self.clients[name].decline(work.lease)
            self.tell(name, "offer_declined", work, [work.holder])
        else:
            accepted = self.clients[name].accept(work.lease)
            self.tell(name, "offer_accepted", work, [work.holder])
            work.lease, work.state = accepted, "open"

    def submit(self, name, work):
        to, (body, mentioned) = self.random.choice([None, name]), self.words()
        self.clients[work.holder].submit(work.lease, body, to=to)
        self.tell(work.holder, "review_requested", work, [to or work.author], mentioned)
        work.submitter, work.lease, work.state, work.reporter = work.holder, None, "open", None

    def review(self, name, work):
        approving, (body, mentioned) = self.random.random() < 0.5, self.words()
        (self.clients[name].approve if approving else self.clients[name].request_changes)(work.id, body)
        kind = "approved" if approving else "changes_requested"
        self.tell(name, kind, work, [work.submitter, work.author], mentioned)
        work.submitter = None
        if approving:
            work.state, work.reporter = "done", name

    def comment(self, name, work):
        body, mentioned = self.words()
        self.clients[name].comment(work.id, body)
        self.tell(name, "comment", work, [work.author, work.holder], mentioned)

    def ask(self, name, work):
        to, (body, mentioned) = self.random.choice([None, *NAMES]), self.words()
        work.questions.append((self.clients[name].ask(work.id, body, to=to).id, name))
        self.tell(name, "question", work, [to or work.author], mentioned)

    def answer(self, name, work):
        question, (body, mentioned) = work.questions[0], self.words()
        self.clients[name].answer(question[0], body)
        self.tell(name, "answer", work, [question[1], work.author, work.holder], mentioned)
        work.questions.remove(question)
        if work.state == "blocked" and question in work.asked_before_block:
            work.state, work.reporter = "open", None

    def reply(self, name, work):
        self.clients[name].reply(work.id, REPLY)
        self.tell(name, "reply", work, [work.author, work.holder])

    def close(self, name, work):
        state = self.random.choice(["done", "abandoned"])
        self.clients[name].close_thread(work.id, state)
        self.move_to(state, work, name)

    def give_up(self, name, work):
        for author in self.random.choices(NAMES, k=2):
            self.works.append(Work(self.clients[author].add("Later work", after=work.id).id, author, [work]))
        self.clients[work.author].close_thread(work.id, "abandoned")
        self.move_to("abandoned", work, work.author)

    def reopen(self, name, work):
        self.clients[name].reopen_thread(work.id)
        self.tell(name, "reopened", work, [work.author, work.reporter])
        work.state, work.reporter = "open", None

    def supersede(self, name, work):
        new = self.clients[name].post(topic="backlog", title="Other work", supersedes=work.id)
        self.tell(name, "superseded", work, [work.author])
        self.works.remove(work)
        self.works.append(Work(new.id, name, work.after, questions=work.questions))
        for each in self.works:
            each.after = [self.works[-1] if it is work else it for it in each.after]

    def read(self, name, _):
        """Some readers crash before they acknowledge, and some deal with only the start of a page."""
        page = self.clients[name].inbox(limit=self.random.randint(1, 6)).items
        if handled := page[: self.random.randint(0, len(page))]:
            self.clients[name].ack(handled[-1])
            self.got[name] += handled

    def step(self):
        work = self.random.choice(self.works[-5:]) if self.works else None
        steps = [self.add]
        if work:
            steps += [self.comment, self.ask, self.reply, self.read, self.read, *[self.answer] * len(work.questions)]
            if work.lease:
                steps += [self.renew, self.release, self.expire, self.revoke, self.offer, self.submit] * 2
                steps += [self.report] * 6
            elif work.finished or work.state == "blocked":
                steps += [self.reopen] * 6 + [self.claim, self.add]
            else:
                steps += [self.claim] * 8 + [self.close, self.give_up, self.supersede]
                steps += [self.review] * (30 if work.submitter else 0)
        with suppress(Refusal):
            self.random.choice(steps)(self.random.choice(NAMES), work)

    def check(self):
        def facts(notices):
            return [(each.kind, each.actor, each.thread_id) for each in notices]

        for name, client in self.clients.items():
            got = [*self.got[name], *client.each(client.inbox, limit=7)]
            assert facts(got) == self.due[name]
            assert name not in {each.actor for each in got}
            assert max(Counter(each.id for each in got).values()) == 1
        with self.app.database.reading() as connection:
            view = current_view(self.app.database, connection, self.clients["admin"].whoami().workspace_id)
            everything, cursor = [], 0
            while cursor < view.seq:
                some, cursor = wanted_after(view, cursor, 25, None, None)
                everything += present_notices(view, some, None)
            assert facts(everything) == self.happened
            questions = present_notices(view, wanted_after(view, 0, 1000, None, ["question"])[0], None)
            assert questions == [each for each in everything if each.kind == "question"]


def work_at_random(app, seed, steps):
    team = Team(app, seed)
    for _ in range(steps):
        team.step()
    team.check()
    return {kind for notices in team.due.values() for kind, _, _ in notices}


@pytest.mark.parametrize("seed", [1])
def test_each_notice_reaches_each_person_it_concerns_exactly_once_and_never_its_actor(app, seed):
    assert work_at_random(app, seed, 400) == set(KINDS)
