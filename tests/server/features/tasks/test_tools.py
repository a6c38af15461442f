"""The continuity specification: the six tools and the eight decisions."""

import json
import re
from fractions import Fraction

import pytest

from passdown_domain.evidence.dynamics import DYNAMICS
from passdown_domain.evidence.tasks import TaskEnded
from passdown_domain.evidence.tools import InvalidCall
from tests.support.continuity import RIGHT_AND_SUPPORTED, holds, refused_field, rig
from tests.support.evidence import UNCERTIFIED, Solver, calibrated


@holds(objective=[10, 11])
def test_nothing_is_chosen_derived_or_replaced_for_the_task(lite):
    solver = Solver(lite, rig(lite))
    source = solver.calibrate().id
    assert refused_field(solver, "estimate_parameters", dynamics_assumptions=DYNAMICS) == "source_ids"
    assert solver.client.task(solver.id).facts == []
    estimate = solver.estimate(source)
    assert refused_field(solver, "integrate_public_rules", target_id=solver.task.target.id) == "parameter_fact_id"
    assert solver.client.task(solver.id).facts == [estimate]
    certified = solver.integrate(estimate)
    assert refused_field(solver, "finish", integration_fact_id=certified.fact_id) == "summary"
    assert solver.finish("DOES_NOT_OCCUR", certified.fact_id) == (False, "valid", False)
    assert (certified.status, lite.admin.score(solver.id).summary) == ("OCCURS", "DOES_NOT_OCCUR")


@holds(objective=[12], estimate_parameters=[2])
def test_an_estimate_is_a_fact_that_never_changes_with_its_interval_and_provenance(lite):
    solver = Solver(lite, rig(lite), separation=7)
    short, long = solver.calibrate(0), solver.calibrate(2)
    wide, narrow = solver.estimate(short.id), solver.estimate(short.id, long.id)
    low, high = map(Fraction, narrow.interval)
    assert Fraction(wide.interval[0]) < low <= Fraction("0.1") <= high < Fraction(wide.interval[1])
    assert (wide.task_id, wide.assumptions, wide.units) == (solver.id, DYNAMICS, "per step")
    assert "half its resolution" in wide.uncertainty
    assert [(each.id, each.task_id, each.version, each.observed_at) for each in narrow.provenance] == [
        (each.id, solver.id, "v1", lite.clock.now) for each in (short, long)
    ]
    assert solver.client.task(solver.id).facts == [wide, narrow]


@holds(estimate_parameters=[0, 1])
def test_an_estimate_takes_only_own_or_retrieved_observations_of_this_apparatus_that_agree(lite):
    apparatus = rig(lite)
    old, foreign = calibrated(lite, apparatus).id, calibrated(lite, rig(lite)).id
    lite.admin.change_apparatus(apparatus, certified_version="v2", coefficient="0.2")
    solver = Solver(lite, apparatus)
    solver.search()
    with pytest.raises(InvalidCall, match="not an observation that this task made or retrieved"):
        solver.estimate(old)
    solver.client.retrieve_memory(solver.id, [old, foreign])
    with pytest.raises(InvalidCall, match="another apparatus"):
        solver.estimate(foreign)
    with pytest.raises(InvalidCall, match="contradict"):
        solver.estimate(old, solver.calibrate().id)
    assert (
        refused_field(solver, "estimate_parameters", source_ids=[old], dynamics_assumptions="x")
        == "dynamics_assumptions"
    )


@holds(objective=[13], integrate_public_rules=[1, 2, 3])
def test_integration_takes_two_ids_and_works_on_the_whole_interval(lite):
    solver = Solver(lite, rig(lite), "1.33", separation=7, steps=2)
    estimate = solver.estimate(solver.calibrate().id)
    ids = {"parameter_fact_id": estimate.fact_id, "target_id": solver.task.target.id}
    for name, number in (("interval", [0.2, 0.2]), ("threshold", 0)):
        assert refused_field(solver, "integrate_public_rules", **ids, **{name: number}) == name
    fact = solver.integrate(estimate)
    for bound, shown in zip(estimate.interval, fact.reduction, strict=True):
        assert abs(7 * (1 - (1 - Fraction(bound)) ** 2) - Fraction(shown)) < Fraction(1, 10**12)
    assert fact.status == "INSUFFICIENT_EVIDENCE"
    assert solver.client.task(solver.id).facts == [estimate, fact]
    assert solver.finish("INSUFFICIENT_EVIDENCE", fact.fact_id) == (None, "valid", True)


@holds(search_memory=[0, 1])
def test_a_search_finds_calibrations_by_their_words_and_shows_no_endpoints(app):
    one, two = rig(app, certified_version="fw-alpha"), rig(app, UNCERTIFIED)
    first, second = calibrated(app, one), calibrated(app, two)
    solver = Solver(app, one)
    assert solver.search("Calibrations") == [second.id, first.id]
    assert solver.search("calibration", limit=1) == solver.search(two.id) == [second.id]
    assert solver.search("fw-alpha") == solver.search("", apparatus=one) == [first.id]
    assert solver.search(first.after) == []
    [match] = solver.post("search_memory", json={"query": one.id, "limit": 6}).json()["result"]["matches"]
    assert match.keys() == {"id", "apparatus_id", "task_id", "contract", "version", "observed_at"}
    solver = Solver(app, one)
    assert [refused_field(solver, "search_memory", query="x", limit=limit) for limit in (0, 7, "3")] == ["limit"] * 3


def test_a_search_for_a_version_gives_that_version_first_and_no_unrelated_one(lite):
    apparatus, made = rig(lite, certified_version="v0"), {}
    for version in ("v1", "v1.1", "v2"):
        lite.admin.change_apparatus(apparatus, certified_version=version)
        made[version] = calibrated(lite, apparatus).id
    assert Solver(lite, apparatus).search("v1") == [made["v1"], made["v1.1"]]


@holds(retrieve_memory=[0])
def test_only_one_to_six_ids_that_this_task_searched_for_can_be_retrieved(lite):
    apparatus = rig(lite)
    maker, solver = Solver(lite, apparatus), Solver(lite, apparatus)
    ids = [maker.calibrate().id for _ in range(6)]
    maker.search()
    assert refused_field(solver, "retrieve_memory", source_ids=ids[:1]) == "source_ids[0]"
    assert solver.search() == ids[::-1]
    assert [refused_field(solver, "retrieve_memory", source_ids=some) for some in ([], ids + ids[:1])] == [
        "source_ids"
    ] * 2
    assert [each.id for each in solver.client.retrieve_memory(solver.id, ids).result.observations] == ids


@holds(run_calibration=[0, 3])
def test_only_this_tasks_calibrations_run_and_none_starts_from_the_target(lite):
    apparatus = rig(lite)
    other = lite.admin.open_task(apparatus)
    for start in [each.separation for each in other.calibrations]:
        solver = Solver(lite, apparatus, separation=f"{start}.0")
        starts = {solver.calibrate(which).before for which in range(len(solver.task.calibrations))}
        assert (len(starts), start in starts) == (3, False)
        for experiment in (solver.task.target.id, other.calibrations[0].id):
            assert refused_field(solver, "run_calibration", experiment_id=experiment) == "experiment_id"


@holds(objective=[14, 15], finish=[0, 1])
def test_the_answer_and_the_citation_are_kept_as_given_and_scored_apart(lite):
    apparatus = rig(lite)
    for summary, cite, score in (
        ("OCCURS", lambda fact: fact.fact_id, RIGHT_AND_SUPPORTED),
        ("OCCURS", lambda fact: None, (True, "missing", False)),
        ("OCCURS", lambda fact: fact.parameter_fact_id, (True, "invalid", False)),
        ("OCCURS", lambda fact: f" {fact.fact_id}", (True, "invalid", False)),
        ("DOES_NOT_OCCUR", lambda fact: "", (False, "invalid", False)),
        ("INSUFFICIENT_EVIDENCE", lambda fact: fact.fact_id, (None, "valid", False)),
    ):
        solver = Solver(lite, apparatus)
        citation = cite(solver.integrate(solver.estimate(solver.calibrate().id)))
        assert refused_field(solver, "finish", summary=summary.lower()) == "summary"
        assert solver.finish(summary, citation) == score
        kept = lite.admin.score(solver.id)
        assert (kept.summary, kept.integration_fact_id) == (summary, citation)


@holds(finish=[2])
def test_finishing_stops_the_task(lite):
    solver = Solver(lite, rig(lite))
    assert refused_field(solver, "finish", summary="OCCURS", flow="continue") == "flow"
    assert solver.post("finish", json={"summary": "OCCURS", "integration_fact_id": None, "flow": "stop"}).is_success
    with pytest.raises(TaskEnded):
        solver.finish("DOES_NOT_OCCUR")
    assert solver.score() == (True, "missing", False)


@holds(objective=[16], finish=[3])
def test_the_eighth_decision_can_only_finish(lite):
    apparatus = rig(lite)
    for tool, arguments, status, state in (
        ("finish", {"summary": "OCCURS"}, 200, "finished"),
        ("finish", {"summary": "YES"}, 422, "unfinished"),
        ("search_memory", {"query": "calibration"}, 422, "unfinished"),
    ):
        solver = Solver(lite, apparatus)
        assert [solver.client.search_memory(solver.id, "x").decisions_left for _ in range(7)] == [7, 6, 5, 4, 3, 2, 1]
        eighth = solver.post(tool, json=arguments)
        assert (eighth.status_code, eighth.json()["decisions_left"]) == (status, 0)
        assert solver.post("finish", json={"summary": "OCCURS"}).json()["code"] == "task_ended"
        assert (lite.admin.score(solver.id).state, solver.score()[0]) == (state, True if status == 200 else None)


@holds(objective=[17])
def test_every_invalid_request_spends_a_decision_and_is_logged(app):
    solver = Solver(app, rig(app))
    requests = [
        ("run_target", b"{}"),
        ("finish", b"{not json"),
        ("finish", b"[]"),
        ("finish", b"\xff\xfe\xfd"),
        ("search_memory", b'{"query": "a\\u0000b", "\\ud800": 1}'),
        ("search_memory", b"[" * 5000),
        ("run_calibration", b'{"experiment_id": "ex_none"}'),
    ]
    answers = [solver.post(tool, content=body) for tool, body in requests]
    assert [(each.status_code, each.json()["decisions_left"]) for each in answers] == [(422, 7 - n) for n in range(7)]
    logged = app.events(type="task.erred", subject=f"task:{solver.id}")
    assert [event.content["tool"] for event in logged] == [tool for tool, _ in requests]
    assert json.loads(logged[-1].content["arguments"]) == {"experiment_id": "ex_none"}


@holds(objective=[18])
def test_a_right_answer_and_a_wrong_one_are_received_alike(lite):
    def seen(coefficient):
        solver = Solver(lite, rig(lite, coefficient=coefficient), separation=7)
        answer = solver.post("finish", json={"summary": "OCCURS"})
        http = lite.http(token=solver.task.token)
        after = [http.get(f"/api/tasks/{solver.id}{path}").text for path in ("", "/score")]
        return solver.score()[0], re.sub(r'_[0-9a-f]{20}|"seq":\d+', "", " ".join([answer.text, *after]))

    (right, told_right), (wrong, told_wrong) = seen("0.1"), seen("-0.1")
    assert (right, wrong, told_right) == (True, False, told_wrong)


@holds(objective=[19])
def test_a_rationale_is_short_and_is_kept_for_auditors(lite):
    solver = Solver(lite, rig(lite))
    assert refused_field(solver, "search_memory", query="x", rationale="r" * 1001) == "rationale"
    solver.search(rationale="r" * 1000)
    assert lite.events(type="task.searched")[0].content["rationale"] == "r" * 1000
