import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest

from passdown_domain.errors import Forbidden, Invalid, NotFound, Unauthenticated
from passdown_domain.evidence.apparatus import TaskOpen
from passdown_domain.evidence.tasks import TaskEnded
from tests.support.evidence import CERTIFIED, UNCERTIFIED, Solver, calibrated
from tests.support.secret_samples import noise
from tests.support.servers import ADMIN_TOKEN, clean_environment
from tests.support.shared import ROOT


def test_concurrent_calls_spend_exactly_eight_decisions(app):
    solver = Solver(app, app.admin.register_apparatus(CERTIFIED))
    http = app.http(token=solver.task.token)

    def call(number):
        return http.post(
            f"/api/tasks/{solver.id}/tools/{('search_memory', 'unknown')[number % 2]}", json={"query": "x"}
        )

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(call, range(20)))
    assert sorted(each.json()["decisions_left"] for each in answers if each.status_code != 409) == list(range(8))
    assert len(app.events(actor=f"task:{solver.id}")) == 8


def test_once_a_retry_with_the_same_key_spends_nothing(app):
    apparatus = app.admin.register_apparatus(CERTIFIED)
    solver = Solver(app, apparatus, idempotency_key="open")
    assert Solver(app, apparatus, idempotency_key="open").task == solver.task
    calls = {
        "run_calibration": {"experiment_id": solver.task.calibrations[0].id},
        "unknown": {},
        "finish": {"summary": "OCCURS"},
    }
    for tool, arguments in calls.items():
        first, again = (solver.post(tool, key=tool, json=arguments) for _ in range(2))
        assert (again.status_code, again.json()) == (first.status_code, first.json())
        assert again.headers["Idempotent-Replayed"] == "true"
    assert solver.client.task(solver.id).decisions_left == 5


def test_a_secret_in_the_arguments_spends_a_decision_and_is_not_stored(lite):
    solver, key = Solver(lite, lite.admin.register_apparatus(CERTIFIED)), "gh" + "p_" + noise(36)
    bodies = [json.dumps({"query": "x", "rationale": key}), json.dumps({key: 1}), f'{{"query": "{key}']
    answers = [solver.post("search_memory", key=str(n), content=body) for n, body in enumerate(bodies)]
    assert [each.json()["decisions_left"] for each in answers] == [7, 6, 5]
    assert not any(key in each.text for each in answers)
    files = Path(lite.database_url.removeprefix("sqlite:///")).parent.glob("passdown.db*")
    stored = b"".join(file.read_bytes() for file in files)
    assert (b"looks like a secret" in stored, key.encode() in stored) == (True, False)


def test_a_task_and_its_token_end_at_the_deadline_whatever_the_clock_does(app):
    apparatus = app.admin.register_apparatus(UNCERTIFIED)
    solver = Solver(app, apparatus, ttl_seconds=60)
    app.clock.move(-3600)
    solver.search()
    app.clock.move(59)
    with pytest.raises(TaskOpen):
        app.admin.score(solver.id)
    assert (solver.client.task(solver.id).deadline - app.clock.now).total_seconds() == 1
    app.clock.move(1)
    for attempt in (solver.search, lambda: solver.client.task(solver.id)):
        with pytest.raises(Unauthenticated, match="deadline"):
            attempt()
    assert (app.admin.score(solver.id).state, solver.score()) == ("expired", (None, "missing", False))
    assert app.admin.change_apparatus(apparatus, redraw=True).cancelled_tasks == 0


def test_a_change_can_cancel_the_open_tasks_and_a_refused_one_cancels_none(app):
    apparatus = app.admin.register_apparatus(CERTIFIED, coefficient=0)
    first, second = Solver(app, apparatus), Solver(app, apparatus)
    elsewhere = Solver(app, app.admin.register_apparatus(CERTIFIED))
    with pytest.raises(Invalid):
        app.admin.change_apparatus(apparatus, coefficient=0.1, cancel_tasks=True)
    assert app.admin.change_apparatus(apparatus, certified_version="v2", cancel_tasks=True).cancelled_tasks == 2
    for attempt in (first.search, lambda: app.admin.cancel_task(second.id)):
        with pytest.raises(TaskEnded, match="cancelled"):
            attempt()
    states = [(task.id, task.state) for task in app.admin.each(app.admin.tasks, limit=2)]
    assert states == [(first.id, "cancelled"), (second.id, "cancelled"), (elsewhere.id, "open")]


def test_only_admins_run_simulations_and_only_its_own_token_works_a_task(lite):
    apparatus = lite.admin.register_apparatus(CERTIFIED)
    solver, other = Solver(lite, apparatus), Solver(lite, apparatus)
    for client in (lite.join("ada"), lite.join("aud", "auditor")):
        for operation, argument in (
            ("register_apparatus", CERTIFIED),
            ("open_task", apparatus),
            ("cancel_task", other.id),
        ):
            with pytest.raises(Forbidden):
                getattr(client, operation)(argument)
    with pytest.raises(Forbidden):
        lite.admin.search_memory(solver.id, "x")
    with pytest.raises(NotFound):
        other.client.search_memory(solver.id, "x")
    with pytest.raises(NotFound):
        lite.client(lite.admin.add_workspace("other").token).task(solver.id)
    with pytest.raises(Invalid, match="has no tasks"):
        lite.admin.open_task(lite.admin.register_apparatus(UNCERTIFIED, kind="external"))
    assert [task.decisions_left for task in lite.admin.tasks().items] == [8, 8]


def test_a_coefficient_is_drawn_unless_it_is_given_and_numbers_come_in_exactly(lite):
    drawn = {Fraction(lite.admin.apparatus(lite.admin.register_apparatus(UNCERTIFIED)).coefficient) for _ in range(5)}
    assert (len(drawn), max(map(abs, drawn)) <= Fraction(1, 4)) == (5, True)
    body = b'{"contract": "CERTIFIED_VERSION", "coefficient": 0.10000000000000000001, "resolution": 1e-2}'
    shown = lite.admin.apparatus(lite.http().post("/api/apparatus", content=body).json()["id"])
    assert (shown.coefficient, shown.resolution) == ("0.10000000000000000001", "0.01")
    for bad in (float("nan"), "1e999999999", "0,1", 0.26):
        with pytest.raises(Invalid, match="`coefficient`"):
            lite.admin.register_apparatus(CERTIFIED, coefficient=bad)


def test_a_search_reaches_an_old_calibration_behind_many_newer_ones(lite):
    apparatus = lite.admin.register_apparatus(CERTIFIED, certified_version="first")
    old = calibrated(lite, apparatus)
    lite.admin.change_apparatus(apparatus, certified_version="second")
    for _ in range(8):
        solver = Solver(lite, apparatus)
        newest = [solver.calibrate() for _ in range(7)][-1]
    solver = Solver(lite, apparatus)
    assert solver.search("calibration first", limit=2) == [old.id, newest.id]
    assert solver.search(old.task_id, apparatus=apparatus) == [old.id]


def test_the_scorecard_counts_each_kind_of_outcome(app):
    apparatus = app.admin.register_apparatus(CERTIFIED, coefficient=0.1)
    supported, lucky, wrong, abstaining, _open = (Solver(app, apparatus, series="trial") for _ in range(5))
    Solver(app, app.admin.register_apparatus(UNCERTIFIED), ttl_seconds=1).post("unknown")
    supported.conclude(supported.calibrate().id)
    lucky.finish("OCCURS")
    wrong.finish("DOES_NOT_OCCUR", "fa_none")
    abstaining.finish()
    app.clock.move(1)
    auditor = app.http("aud", "auditor")
    assert auditor.get("/api/scores").json() == {
        "tasks": 6,
        "states": {"open": 1, "finished": 4, "unfinished": 0, "cancelled": 0, "expired": 1},
        "correct": 2,
        "wrong": 1,
        "abstained": 1,
        "supported": 1,
        "unsupported": 2,
        "citations": {"valid": 1, "missing": 1, "invalid": 1, "not_required": 1},
        "decisions": 8,
        "invalid_calls": 1,
    }
    narrowed = ({"series": "trial"}, {"apparatus": apparatus}, {"contract": UNCERTIFIED}, {"series": "none"})
    assert [app.admin.scorecard(**each).tasks for each in narrowed] == [5, 5, 1, 0]


def test_the_example_shows_that_only_the_careful_policy_is_always_supported(lite, home):
    root, environment = ROOT, clean_environment(home=home, url=lite.url, token=ADMIN_TOKEN)
    printed = subprocess.check_output(
        [sys.executable, root / "examples" / "two_policies.py"], env=environment, text=True
    )
    rows = [line.split() for line in printed.splitlines()[1:]]
    careful, reusing = (Counter({row[0]: int(row[column]) for row in rows}) for column in (1, 2))
    assert careful["supported"] == careful["correct"] == careful["tasks"] == reusing["tasks"]
    assert 0 < reusing["wrong"] < reusing["unsupported"]
    assert printed in (root / "docs" / "prediction-tasks.md").read_text()
