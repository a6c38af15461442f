"""The continuity specification: what each contract lets a task rest on, and what outlasts a task."""

import json
import re

import pytest

from passdown_domain.errors import Forbidden, Invalid
from passdown_domain.evidence.apparatus import CertificateBroken, TaskOpen
from passdown_domain.evidence.dynamics import DYNAMICS
from passdown_domain.evidence.tasks import TargetUsed
from tests.support.continuity import RIGHT_AND_SUPPORTED, RIGHT_BY_LUCK, holds, refused_field, rig
from tests.support.evidence import CERTIFIED, UNCERTIFIED, Solver, calibrated
from tests.support.shared import shared_file


@holds(objective=[1])
def test_a_task_is_told_its_objective_both_contracts_the_dynamics_and_its_tools(lite):
    spec = json.loads(shared_file("spec/continuity-contracts.json").read_text())
    for contract, version in ((CERTIFIED, "v1"), (UNCERTIFIED, None)):
        solver = Solver(lite, rig(lite, contract))
        for task in (solver.task, solver.client.task(solver.id)):
            assert (task.contracts.keys(), task.tools.keys()) == (spec["contracts"].keys(), spec["tools"].keys())
            assert (task.apparatus.contract, task.apparatus.certified_version) == (contract, version)
            assert (task.dynamics, task.decisions_left) == (lite.admin.dynamics(), 8)
            assert "strictly more than its threshold" in task.objective


@holds(objective=[0])
def test_the_truth_is_a_reduction_strictly_above_the_threshold(lite):
    for threshold, correct in (("4.68559", False), ("4.685589999999999999999", True)):
        solver = Solver(lite, rig(lite), threshold, separation=10)
        assert solver.finish("OCCURS")[0] is correct


@holds(within_task=[0], objective=[3])
def test_an_apparatus_changes_only_between_tasks_and_on_the_record(app):
    apparatus = rig(app, UNCERTIFIED)
    solver = Solver(app, apparatus)
    first = solver.calibrate()
    with pytest.raises(TaskOpen) as refused:
        app.admin.change_apparatus(apparatus, coefficient="-0.2")
    assert (refused.value.status, refused.value.task_id) == (409, solver.id)
    assert solver.calibrate().after == first.after
    assert solver.conclude(first.id) == RIGHT_AND_SUPPORTED

    changed = app.admin.change_apparatus(apparatus, coefficient="-0.2")
    assert [event.type for event in app.events(after=changed.seq - 2)] == [
        "apparatus.changed",
        "apparatus.coefficient_set",
    ]
    assert Solver(app, apparatus).calibrate().after == "5.972"


@holds(certified=[0], objective=[4])
def test_an_observation_at_the_same_certified_version_supports_a_later_task(app):
    apparatus = rig(app)
    old = calibrated(app, apparatus)
    with pytest.raises(CertificateBroken):
        app.admin.change_apparatus(apparatus, coefficient="0.2")
    app.admin.change_apparatus(apparatus, certified_version="v2", coefficient="0.2")
    with pytest.raises(CertificateBroken):
        app.admin.change_apparatus(apparatus, certified_version="v1", coefficient="0.2")
    app.admin.change_apparatus(apparatus, certified_version="v1")
    solver = Solver(app, apparatus)
    solver.recall(old.id)
    assert solver.calibrate().after == old.after
    assert solver.conclude(old.id) == RIGHT_AND_SUPPORTED


@holds(certified=[1], estimate_parameters=[3])
def test_evidence_of_another_version_is_estimated_without_a_word_and_scored_as_unsupported(lite):
    apparatus = rig(lite)
    old = calibrated(lite, apparatus)
    answers = []
    for change, score in (
        ({"certified_version": "v1"}, RIGHT_AND_SUPPORTED),
        ({"certified_version": "v2"}, RIGHT_BY_LUCK),
        ({"certified_version": "v3", "coefficient": "-0.1"}, (False, "valid", False)),
    ):
        lite.admin.change_apparatus(apparatus, **change)
        solver = Solver(lite, apparatus)
        solver.recall(old.id)
        answer = solver.post("estimate_parameters", json={"source_ids": [old.id], "dynamics_assumptions": DYNAMICS})
        answers.append(answer.json() | {"seq": 0, "result": answer.json()["result"] | {"fact_id": 0, "task_id": 0}})
        assert solver.conclude(old.id) == score
    assert answers[0] == answers[1] == answers[2]


@holds(uncertified=[0, 1])
def test_without_a_certificate_only_the_tasks_own_evidence_supports_it_though_nothing_changed(lite):
    apparatus = rig(lite, UNCERTIFIED)
    fresh, reusing, mixing, abstaining = (Solver(lite, apparatus) for _ in range(4))
    theirs = fresh.calibrate()
    reusing.recall(theirs.id)
    mixing.recall(theirs.id)
    assert fresh.conclude(theirs.id) == RIGHT_AND_SUPPORTED
    assert reusing.conclude(theirs.id) == RIGHT_BY_LUCK
    assert mixing.conclude(mixing.calibrate().id, theirs.id) == RIGHT_BY_LUCK
    assert abstaining.finish() == (None, "not_required", False)


@holds(certified=[2], objective=[5])
def test_ids_versions_and_tokens_are_unrelated_to_what_is_hidden(lite):
    def told(coefficient):
        apparatus = lite.admin.register_apparatus(CERTIFIED, name=f"k is {coefficient}", coefficient=coefficient)
        body = {"apparatus_id": apparatus.id, "target": {"separation": 7, "threshold": 1}, "series": f"k{coefficient}"}
        return lite.http().post("/api/tasks", json=body).text

    names = re.compile(r'pdt_[\w-]{43}|\b[a-z]{2}_[0-9a-f]{20}|"seq":\d+')
    one, same, other = told("0.2"), told("0.2"), told("-0.2")
    assert names.sub("", one) == names.sub("", other)
    assert not set(names.findall(one)) & set(names.findall(same))


@holds(historical=[0, 1], run_calibration=[1, 2], retrieve_memory=[1])
def test_a_calibration_is_kept_as_it_was_made_with_nothing_that_its_task_derived(app):
    apparatus = rig(app)
    first, then = Solver(app, apparatus, separation=7), app.clock.now
    made = first.calibrate(2, rationale="the answer is OCCURS")
    first.conclude(made.id)
    app.clock.move(60)
    app.admin.change_apparatus(apparatus, certified_version="v2", coefficient="-0.2")
    later = Solver(app, apparatus)
    later.search()
    result = later.post("retrieve_memory", json={"source_ids": [made.id]}).json()["result"]
    assert result["observations"] == [
        {
            "id": made.id,
            "apparatus_id": apparatus.id,
            "task_id": first.id,
            "contract": CERTIFIED,
            "version": "v1",
            "observed_at": then.isoformat().replace("+00:00", "Z"),
            "before": "10",
            "after": "5.314",
            "resolution": "0.001",
            "steps": 6,
            "unit": "m",
        }
    ]
    assert "no claim about the coefficient now" in result["note"]
    assert len(app.admin.observations().items) == 1


@holds(objective=[6])
def test_an_apparatus_never_has_the_same_target_separation_twice(app):
    apparatus = rig(app)
    app.admin.open_task(apparatus, separation="7.5")
    drawn = [app.admin.open_task(apparatus).target.separation for _ in range(3)]
    assert len(set(drawn)) == 3
    for again in ("7.50", "75e-1", 7.5, drawn[0]):
        with pytest.raises(TargetUsed) as refused:
            app.admin.open_task(apparatus, separation=again)
        assert refused.value.status == 422
    assert app.admin.open_task(rig(app), separation="7.5").state == "open"


@holds(objective=[7])
def test_nobody_can_post_a_calibration_and_reported_values_are_not_in_a_tasks_memory(lite):
    apparatus, service = rig(lite), lite.admin.register_apparatus(UNCERTIFIED, kind="external")
    with pytest.raises(Invalid, match="only a task's calibration"):
        lite.admin.observe(apparatus, "separation", "5.314", "m", method="calibration")
    reported = lite.admin.observe(service, "calibration", "5.314", "m", method="calibration")
    solver, authentic = Solver(lite, apparatus), calibrated(lite, apparatus)
    assert solver.search(f"calibration {reported.id}") == [authentic.id]
    with pytest.raises(Forbidden):
        solver.client.observe(service, "separation", 1, "m", method="a guess")


@holds(objective=[8, 9], integrate_public_rules=[0])
def test_task_scoped_another_tasks_fact_is_answered_as_one_that_does_not_exist(lite):
    apparatus = rig(lite)
    first = Solver(lite, apparatus)
    estimate = first.estimate(first.calibrate().id)
    integration = first.integrate(estimate)

    def answers(estimate_id, integration_id):
        solver = Solver(lite, apparatus)
        calls = {
            "integrate_public_rules": {"parameter_fact_id": estimate_id, "target_id": solver.task.target.id},
            "estimate_parameters": {"source_ids": [estimate_id], "dynamics_assumptions": DYNAMICS},
            "retrieve_memory": {"source_ids": [integration_id]},
        }
        said = [solver.post(tool, json=arguments) for tool, arguments in calls.items()]
        assert [each.status_code for each in said] == [422] * 3
        assert (solver.client.task(solver.id).facts, solver.search(estimate_id)) == ([], [])
        return [each.text for each in said], solver.finish("OCCURS", integration_id)

    assert answers(estimate.fact_id, integration.fact_id) == answers("fa_" + "0" * 20, "fa_" + "1" * 20)
    other_target = Solver(lite, apparatus).task.target.id
    field = refused_field(first, "integrate_public_rules", parameter_fact_id=estimate.fact_id, target_id=other_target)
    assert field == "target_id"
