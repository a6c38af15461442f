"""Every lease command and movement of the clock, in any order, on a real server and on a model."""

from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.server.features.leases.lease_model import FILES, Model, things
from tests.support.machines import NAMES, AgainstModel, people
from tests.support.texts import HANDOFF

YEAR = 365 * 24 * 3600

ttls = st.sampled_from([60, 10, 600])
picks = st.integers(0, 7)
rightful = st.sampled_from([True, True, True, False])
claims = {
    "who": people,
    "resources": st.lists(st.sampled_from([0, *FILES, "name:db", 1]), min_size=1, max_size=2, unique=True),
    "repository": st.sampled_from(["one", "one", "two"]),
    "mode": st.sampled_from(["exclusive", "shared"]),
    "ttl": ttls,
}


def other(name):
    return NAMES[name == NAMES[0]]


class Leasing(AgainstModel):
    def __init__(self, app, outcomes):
        super().__init__(app, outcomes)
        posts = [self.admin.post(HANDOFF) for _ in range(2)]
        self.threads = [f"thread:{post.id}" for post in posts]
        self.model, self.seq, self.fence, self.past, self.error = Model(self.threads), posts[-1].seq, 0, {}, 0

    def both(self, name, modelled, real):
        expected, answer = self.answers(name, modelled, real)
        if expected:
            assert (answer.holder, list(answer.resources)) == (expected.holder, expected.resources)
            assert answer.fence > self.fence, "fenced"
            expected.id, self.fence = answer.id, answer.fence
        elif name == "next":
            assert answer is None

    def pick(self, index):
        """Mostly a valid lease, and now and then any."""
        among = (index < 6 and self.model.valid()) or self.model.leases
        return among[-1 - index % len(among)]

    def under(self, name, index, as_holder, *arguments):
        lease = self.pick(index)
        who = lease.holder if as_holder else other(lease.holder)
        self.both(
            name,
            lambda: getattr(self.model, name)(who, lease, *arguments),
            lambda: getattr(self.clients[who], name)(lease.id, *arguments),
        )

    def move(self, seconds):
        self.app.clock.move(seconds)
        self.model.ahead += seconds

    @initialize(**claims)
    def first_claim(self, **asked):
        self.claim(**asked | {"mode": "exclusive"})

    @rule(**claims)
    def claim(self, who, resources, repository, mode, ttl):
        named = [each if isinstance(each, str) else self.threads[each] for each in resources]
        self.both(
            "claim",
            lambda: self.model.claim(who, named, repository, mode, ttl),
            lambda: self.clients[who].claim(named, repository=repository, mode=mode, ttl_seconds=ttl),
        )

    @rule(first=st.fixed_dictionaries(claims), second=st.fixed_dictionaries(claims))
    def compete(self, first, second):
        self.claim(**first)
        self.follow_log()
        self.claim(**second)

    @rule(who=people, ttl=ttls)
    def claim_next(self, who, ttl):
        self.both(
            "next", lambda: self.model.claim_next(who, ttl), lambda: self.clients[who].claim_next(ttl_seconds=ttl)
        )

    @rule(index=picks, as_holder=rightful, ttl=st.none() | ttls)
    def renew(self, index, as_holder, ttl):
        lease = self.pick(index)
        who = lease.holder if as_holder else other(lease.holder)
        self.both(
            "renew",
            lambda: self.model.renew(who, lease, ttl),
            lambda: self.clients[who].renew(lease.id, ttl_seconds=ttl),
        )

    @rule(index=picks, as_holder=rightful)
    def release(self, index, as_holder):
        self.under("release", index, as_holder)

    @rule(index=picks, as_holder=rightful, state=st.sampled_from(["working", "blocked", "done", "abandoned"]))
    def status(self, index, as_holder, state):
        self.under("status", index, as_holder, state)

    @rule(index=picks, as_holder=rightful, to_other=rightful, answer=st.sampled_from(["accept", "decline", None]))
    def offer(self, index, as_holder, to_other, answer):
        holder = self.pick(index).holder
        self.under("offer", index, as_holder, other(holder) if to_other else holder)
        if answer:
            self.follow_log()
            self.under(answer, index, False)

    @rule(index=picks, as_recipient=rightful, answer=st.sampled_from(["accept", "decline"]))
    def answer(self, index, as_recipient, answer):
        self.under(answer, index, not as_recipient)

    @rule(index=picks)
    def revoke(self, index):
        lease = self.pick(index)
        self.both("revoke", lambda: self.model.revoke(lease), lambda: self.admin.revoke_lease(lease.id, "Stuck."))

    @rule(thread=st.integers(0, 1), state=st.sampled_from(["open", "done", "abandoned"]))
    def close_or_reopen(self, thread, state):
        named, admin = self.threads[thread], self.admin
        self.both(
            "reopen" if state == "open" else "close",
            lambda: self.model.settle(named, state),
            lambda: admin.reopen_thread(named) if state == "open" else admin.close_thread(named, state),
        )

    @rule()
    def sweep(self):
        self.model.sweep()
        self.app.sweep()

    @rule(seconds=st.sampled_from([10, 1, 9, 59, 60]))
    def time_passes(self, seconds):
        self.move(seconds)

    @rule(seconds=st.sampled_from([3600, 3, 5, 6, 30]))
    def clock_steps_back(self, seconds):
        self.move(-seconds)

    @rule()
    def clock_jumps_or_is_corrected(self):
        self.move(-self.error or YEAR)
        self.error = YEAR - self.error

    def follow_log(self):
        if new := self.admin.events(after=self.seq).items:
            self.model.record_time()
            self.outcomes.update(event.type for event in new)
            self.seq = new[-1].seq
            self.past[self.seq] = [lease.id for lease in self.model.valid() if self.touches_src(lease)]

    @invariant()
    def server_agrees(self):
        self.follow_log()
        shown = [(each.id, each.remaining_seconds, each.offered_to) for each in self.admin.leases().items]
        assert shown == [(each.id, self.model.left(each), each.offered_to) for each in self.model.valid()], "one-holder"
        assert [each.state for each in self.admin.threads().items] == list(map(self.model.state, self.threads))

    @staticmethod
    def touches_src(lease):
        return things(lease.resources, lease.repository) & things(["path:src/**"], "one")

    def teardown(self):
        with self.closing:
            for seq, expected in list(self.past.items())[::3]:
                found = self.admin.leases(resource="path:src/", repository="one", as_of=seq).items
                assert [lease.id for lease in found] == expected


def test_the_server_does_what_the_model_does(app):
    outcomes = Counter()
    run_state_machine_as_test(
        lambda: Leasing(app, outcomes), settings=settings(max_examples=25, stateful_step_count=40)
    )
    commands = {
        "claim",
        "next",
        "renew",
        "release",
        "status",
        "offer",
        "accept",
        "decline",
        "revoke",
        "close",
        "reopen",
    }
    refusals = {"lease_held", "lease_lost", "not_holder", "no_offer", "thread_state", "invalid_request"}
    assert commands | refusals | {"lease.expired", "clock.stepped"} <= set(outcomes), outcomes
