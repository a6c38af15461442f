"""The day itself: one function for each thing that happens."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from passdown import Client
from passdown.demo import texts
from passdown.wire.evidence.tasks import OpenedTask
from passdown.wire.leases import Lease
from passdown.wire.participants import Workspace
from passdown_domain.artifacts.format import render, timestamp
from passdown_domain.identity.names import NameTaken

_REPOSITORY = "example.org/shop"
# Long enough that the board is still busy when someone comes back to it.
_HELD_SECONDS = 8 * 3600
_LAPSE_SECONDS = 1


class Team(NamedTuple):
    admin: Client
    lead: Client
    red: Client
    green: Client
    blue: Client


_AGENTS = ("demo-agent-red", "demo-agent-green", "demo-agent-blue")


def new_workspace(admin: Client) -> Workspace:
    """`demo`, or the next free name. History cannot be erased, so an earlier demo is left as it is."""
    number = 1
    while True:
        try:
            return admin.add_workspace("demo" if number == 1 else f"demo-{number}")
        except NameTaken:
            number += 1


def fill(admin: Client, pause: Callable[[float], object] = time.sleep) -> None:
    """Play the day in the workspace of `admin`. `pause` lets time pass on the server, so that leases really expire."""
    with ExitStack() as stack:
        lead = stack.enter_context(Client(admin.url, admin.add_participant("demo-lead").token))
        agents = [stack.enter_context(Client(admin.url, lead.add_agent(name).token)) for name in _AGENTS]
        team = Team(admin, lead, *agents)
        _finish_a_handoff(team)
        _correct_a_guess(team)
        _get_blocked(team)
        _vanish_twice(team, pause)
        _outdate_a_measurement(team)
        _offer_long_work(team)
        _share_files_and_a_deployment(team)
        _solve_a_task_and_fail_one(team)
        _post(team.lead, texts.EMAILS)
        _work_through_a_plan(team)
        _strand_a_piece(team)


def _finish_a_handoff(team: Team) -> None:
    thread = _post(team.lead, texts.DECLINED)
    lease = _take(team.red, thread, "402 is missing from classify_error.")
    team.red.reply(thread, texts.DECLINED_MENDED, lease=lease)
    team.red.status(lease, "done")


def _correct_a_guess(team: Team) -> None:
    _post(team.green, texts.SEARCH, supersedes=_post(team.green, texts.SEARCH_GUESS))


def _get_blocked(team: Team) -> None:
    thread = _post(team.lead, texts.TAX)
    lease = _take(team.blue, thread, "Recording the Canadian cases.")
    team.blue.reply(thread, texts.TAX_BLOCKED, lease=lease)
    team.blue.status(lease, "blocked", "The tax provider's sandbox account has expired. A person must renew it.")


def _vanish_twice(team: Team, pause: Callable[[float], object]) -> None:
    thread = _post(team.lead, texts.FLAKY)
    for agent, last_words in ((team.red, "Run 19 of 50, with tracing on."), (team.blue, "Memory is at 94% in run 7.")):
        agent.renew(_take(agent, thread, last_words), ttl_seconds=_LAPSE_SECONDS)
        pause(_LAPSE_SECONDS)
    _take(team.green, thread, "Tracing seems to exhaust the machine. Running one browser at a time.")


def _outdate_a_measurement(team: Team) -> None:
    shop = team.admin.register_apparatus("CERTIFIED_VERSION", kind="external", name="Staging", certified_version="2.3")
    method = "bench/cart.py, 2,000 requests for a cart of 40 lines"
    before = team.blue.observe(shop, "cart page p95", 840, "ms", method=method, uncertainty=25)
    _post(team.blue, texts.CART, cites=before.id)
    team.admin.change_apparatus(shop, certified_version="2.4")
    team.red.observe(shop, "cart page p95", 610, "ms", method=method, uncertainty=20)


def _offer_long_work(team: Team) -> None:
    artifact = team.green.publish(render(texts.IMAGES_IN_FULL, timestamp(time.time_ns() // 1000)))
    thread = _post(team.green, texts.IMAGES, artifact=artifact.sha256)
    lease = _take(team.red, thread, "Converting from photo 12,000.")
    team.red.reply(thread, texts.IMAGES_UNDER_WAY, lease=lease)
    team.red.offer(lease, team.admin.whoami().name)


def _share_files_and_a_deployment(team: Team) -> None:
    team.green.claim(["path:e2e/**", "path:ci/browser.yml"], repository=_REPOSITORY, ttl_seconds=_HELD_SECONDS)
    team.blue.claim("path:tax/**", repository=_REPOSITORY, ttl_seconds=_HELD_SECONDS)
    team.lead.claim("name:deploy-staging", ttl_seconds=_HELD_SECONDS)


def _solve_a_task_and_fail_one(team: Team) -> None:
    """The second task reuses the first one's calibration, although the rig has changed."""
    rig = team.admin.register_apparatus(
        "CERTIFIED_VERSION", name="Practice rig", certified_version="a", coefficient=0.1
    )
    task = team.admin.open_task(rig, separation=12, threshold=2, series="demo")
    with Client(team.admin.url, task.token) as solver:
        calibration = solver.run_calibration(task, task.calibrations[-1]).result
        _conclude(solver, task, calibration.id)
    team.admin.change_apparatus(rig, certified_version="b", coefficient=0.02)
    task = team.admin.open_task(rig, separation=10, threshold=3, series="demo")
    with Client(team.admin.url, task.token) as solver:
        solver.search_memory(task, calibration.id)
        solver.retrieve_memory(task, [calibration.id])
        _conclude(solver, task, calibration.id)


def _conclude(solver: Client, task: OpenedTask, calibration: str) -> None:
    estimate = solver.estimate_parameters(task, calibration).result
    prediction = solver.integrate_public_rules(task, estimate.fact_id, task.target).result
    solver.finish_task(task, prediction.status, prediction.fact_id)


def _work_through_a_plan(team: Team) -> None:
    def part(title: str, *after: str, **plan: Any) -> str:
        return team.lead.add(title, parent=carts, after=after, **plan).id

    you = team.admin.whoami().name
    carts = team.lead.add("Saved carts", texts.SAVED_CARTS, priority=1).id
    table = part("Add the table of carts", priority=1)
    saving = part("Save a cart on sign-out", table, priority=1, paths="carts/save.py", repository=_REPOSITORY)
    merging = part("Merge a saved cart at sign-in", table, priority=1)
    expiring = part("Delete carts after 90 days", table)
    showing = part("Show the saved cart", saving, merging)
    part("Remind by email after a day", showing, expiring, priority=3)
    team.lead.add("Announce saved carts", after=carts)

    team.lead.approve(_submit(team.red, table, "The migration runs both ways.", "tests/test_migrations.py", 6))
    team.lead.answer(team.blue.ask(expiring, "Do the days count from the last change?").id, "Yes, as for orders.")
    _submit(team.green, saving, "Guests' carts are not saved, as we agreed.", "tests/carts", 14, to=you)
    team.lead.comment(showing, f"@{you} the design is in `docs/carts.md`. Say if you see a problem.")
    lease = _take(team.blue, merging, "Merging works, but for an item that is in both carts.")
    team.blue.ask(merging, texts.WHICH_QUANTITY, to=you, options=["Add them up", "Keep the newer"])
    team.blue.release(lease)


def _strand_a_piece(team: Team) -> None:
    trial = team.lead.add("Try the new payment provider").id
    team.lead.add("Offer payment by instalments", after=trial, priority=3)
    team.lead.close_thread(trial, "abandoned", note="Its fees are too high.")


def _submit(agent: Client, thread: str, note: str, tests: str, passed: int, to: str | None = None) -> str:
    """Submit work with a run of its tests, as `passdown attest` would record it. Returns the submission's id."""
    lease = agent.claim(f"thread:{thread}")
    output = f"{passed} passed in 1.20s"
    run = agent.record_run(f"pytest {tests}", 0, started_at=lease.granted_at, duration_seconds=1.2, output=output)
    agent.submit(lease, note, cites=run.id, to=to)
    return agent.thread(thread).waiting_on[0].id


def _post(author: Client, draft: texts.Draft, **links: Any) -> str:
    return author.post(draft.body, title=draft.title, keywords=draft.keywords.split(), **links).id


def _take(agent: Client, thread: str, note: str) -> Lease:
    lease = agent.claim(f"thread:{thread}", ttl_seconds=_HELD_SECONDS, wait_seconds=5 * _LAPSE_SECONDS)
    return agent.status(lease, "working", note)
