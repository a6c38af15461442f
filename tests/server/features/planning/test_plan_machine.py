"""Every plan and lease command and the passing of time, in any order, on a real server and on a model."""

from collections import Counter
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from passdown.server.eventstore.read_view import all_heads
from passdown.server.eventstore.store import silent
from passdown.server.features.proofs.maintenance import compare_with_replay
from tests.server.features.planning.plan_model import FILES, Model
from tests.support.machines import NAMES, AgainstModel, people

UNDER_A_LEASE = ("renew", "hand over", "release", "revoke")

picks = st.integers(0, 11)
ttls = st.sampled_from([60, 600])
patterns = st.lists(st.sampled_from(sorted(FILES)), max_size=2, unique=True)
parts = {
    "priority": st.integers(1, 3),
    "add_after": st.lists(picks, min_size=1, max_size=2),
    "parent": picks,
    "not_before": st.sampled_from([60, 0, 120]),
    "paths": patterns,
}
first_plans = st.fixed_dictionaries({}, optional=parts)
edits = st.one_of(
    *(st.fixed_dictionaries({name: values}) for name, values in parts.items()),
    st.fixed_dictionaries({"remove_after": st.lists(picks, min_size=1, max_size=4)}),
    st.sampled_from([{"parent": None}, {"not_before": None}]),
    first_plans,
)
with_leases = precondition(lambda self: self.model.holds)


class Planning(AgainstModel):
    def __init__(self, app, outcomes):
        super().__init__(app, outcomes)
        self.model, self.ids, self.began, self.past = Model(), [], app.clock.now, {}

    def both(self, name, modelled, real):
        expected, answer = self.answers(name, modelled, real)
        if expected:
            expected.id = answer.id
            assert (answer.plan and self.ids.index(answer.plan.thread_id)) == expected.item
            taken = [each.removeprefix("path:") for each in answer.resources if each.startswith("path:")]
            assert {file for pattern in taken for file in FILES[pattern]} == expected.files
        elif name == "next":
            assert answer is None
        if getattr(answer, "seq", None) and answer.seq not in self.past:
            self.past[answer.seq] = self.expected()
        return answer

    def number(self, pick):
        return None if pick is None else pick % len(self.ids)

    def for_both(self, edit):
        """An edit with numbers and seconds for the model, and with ids and times for the server."""
        modelled, real = dict(edit), dict(edit)
        for name in edit.keys() & {"add_after", "remove_after"}:
            modelled[name] = list(map(self.number, edit[name]))
            real[name] = [self.ids[each] for each in modelled[name]]
        if edit.get("parent") is not None:
            modelled["parent"] = self.number(edit["parent"])
            real["parent"] = self.ids[modelled["parent"]]
        if edit.get("not_before") is not None:
            modelled["not_before"] += self.model.now
            real["not_before"] = self.began + timedelta(seconds=modelled["not_before"])
        return modelled, real

    def hold(self, pick):
        """Mostly a valid lease, and now and then any."""
        among = (pick < 10 and self.model.valid()) or self.model.holds
        return among[-1 - pick % len(among)]

    @initialize(plans=st.lists(first_plans, min_size=1, max_size=3), first_steps=st.permutations(UNDER_A_LEASE))
    def begin(self, plans, first_steps):
        for plan in ({}, {"add_after": [0]}, {"parent": 1}, {"parent": 2}, *plans):
            self.add(plan, None)
        for name in first_steps:
            self.claim_thread("ada", 0, 60, None)
            self.under_a_lease(0, name)

    @rule(plan=first_plans, supersedes=st.none() | picks)
    def add(self, plan, supersedes):
        old = self.number(supersedes)
        modelled, real = self.for_both({name: value for name, value in plan.items() if value != []})
        real |= {"after": real.pop("add_after", None), "supersedes": None if old is None else self.ids[old]}
        added = self.both(
            "add" if old is None else "supersede",
            lambda: self.model.add(old, **modelled),
            lambda: self.admin.post(title="Work", topic="backlog", **real),
        )
        self.ids += [added.id] if added else []

    @rule(who=people, pick=picks, edit=edits)
    def plan(self, who, pick, edit):
        number, (modelled, real) = self.number(pick), self.for_both(edit)
        self.both(
            "plan",
            lambda: self.model.plan(number, **modelled),
            lambda: self.clients[who].plan(self.ids[number], **real),
        )

    @rule(who=people, under=st.none() | st.none() | picks, ttl=ttls, then=st.sampled_from(["done", None, "abandoned"]))
    def claim_next(self, who, under, ttl, then):
        number = self.number(under)
        parent = None if number is None else self.ids[number]
        taken = self.both(
            "next",
            lambda: self.model.claim_next(who, number, ttl),
            lambda: self.clients[who].claim_next(parent=parent, ttl_seconds=ttl),
        )
        if taken and then:
            self.status(0, then)

    @rule(who=people, pick=picks, ttl=ttls, then=st.sampled_from([None, "done"]))
    def claim_thread(self, who, pick, ttl, then):
        number = self.number(pick)
        taken = self.both(
            "claim",
            lambda: self.model.claim(who, number, [], ttl),
            lambda: self.clients[who].claim(f"thread:{self.ids[number]}", ttl_seconds=ttl),
        )
        if taken and then:
            self.status(0, then)

    @rule(who=people, pattern=st.sampled_from(sorted(FILES)), ttl=ttls)
    def claim_path(self, who, pattern, ttl):
        self.both(
            "claim",
            lambda: self.model.claim(who, None, [pattern], ttl),
            lambda: self.clients[who].claim(f"path:{pattern}", ttl_seconds=ttl),
        )

    @with_leases
    @rule(pick=picks, state=st.sampled_from(["done", "working", "blocked", "abandoned"]))
    def status(self, pick, state):
        hold = self.hold(pick)
        client = self.clients[hold.holder]
        self.both("status", lambda: self.model.status(hold, state), lambda: client.status(hold.id, state))

    @with_leases
    @rule(pick=picks, name=st.sampled_from(UNDER_A_LEASE))
    def under_a_lease(self, pick, name):
        hold, model = self.hold(pick), self.model
        client, other = self.clients[hold.holder], NAMES[hold.holder == NAMES[0]]
        modelled, real = {
            "release": (model.release, client.release),
            "renew": (model.renew, client.renew),
            "revoke": (model.release, lambda lease: self.admin.revoke_lease(lease, "Stuck.")),
            "hand over": (
                lambda hold: model.hand_over(hold, other),
                lambda lease: self.clients[other].accept(client.offer(lease, other)),
            ),
        }[name]
        self.both(name, lambda: modelled(hold), lambda: real(hold.id))

    @rule(pick=picks, state=st.sampled_from(["done", "open", "abandoned"]))
    def close_or_reopen(self, pick, state):
        number, admin = self.number(pick), self.admin
        self.both(
            "reopen" if state == "open" else "close",
            lambda: self.model.close_or_reopen(number, state),
            lambda: (
                admin.reopen_thread(self.ids[number])
                if state == "open"
                else admin.close_thread(self.ids[number], state)
            ),
        )

    @rule(seconds=st.sampled_from([60, 59, 1]), sweep=st.booleans())
    def time_passes(self, seconds, sweep):
        self.app.clock.move(seconds)
        self.model.now += seconds
        if sweep:
            self.app.sweep()
            self.past.setdefault(self.admin.events(order="desc", limit=1).items[0].seq, None)

    @rule(pick=picks)
    def ask_what_finishing_would_free(self, pick):
        number = self.number(pick)
        freed = [self.ids.index(each.id) for each in self.admin.plan_tree(self.ids[number]).frees]
        assert freed == self.model.frees(number)
        self.outcomes.update(["frees"] * bool(freed))

    def expected(self):
        model, ready = self.model, self.model.ready()
        return [(model.state(each), each in ready, model.waits(each)) for each in range(len(model.items))], ready

    def shown(self, as_of=None):
        def waits(thread):
            number = {None: None} | {each: number for number, each in enumerate(self.ids)}
            return {(each.kind, number[each.id], number[each.through]) for each in thread.waiting_on}

        threads, ready = (self.admin.threads(ready=ready, as_of=as_of, limit=100).items for ready in (None, True))
        self.outcomes.update("inherited" if it.through else it.kind for each in threads for it in each.waiting_on)
        return [(each.state, each.ready, waits(each)) for each in threads], [self.ids.index(each.id) for each in ready]

    @invariant()
    def server_agrees(self):
        assert self.shown() == self.expected()

    def teardown(self):
        with self.closing:
            for seq, expected in list(self.past.items())[::5]:
                assert expected is None or self.shown(seq) == expected


def test_the_server_does_what_the_model_does_and_a_replay_gives_the_same(app):
    outcomes = Counter()
    run_state_machine_as_test(
        lambda: Planning(app, outcomes), settings=settings(max_examples=8, stateful_step_count=40)
    )
    commands = {"add", "supersede", "plan", "next", "claim", "status", "renew", "release", "revoke", "hand over"}
    refusals = {"cycle", "unfinished_work", "lease_held", "lease_lost", "thread_state"}
    seen = {"close", "reopen", "frees", "dependency", "child", "date", "inherited"}
    assert commands | refusals | seen <= set(outcomes), outcomes
    with app.database.reading() as connection:
        for head in all_heads(connection):
            compare_with_replay(app.store, connection, head, silent)
