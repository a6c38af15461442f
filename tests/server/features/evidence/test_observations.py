import pytest

from passdown_domain.errors import Forbidden, Invalid, NotFound
from tests.support.cli import Cli
from tests.support.evidence import CERTIFIED, UNCERTIFIED, Solver
from tests.support.texts import HANDOFF, REPLY


def service(client, version="4be91c2", **more):
    return client.register_apparatus(
        CERTIFIED if version else UNCERTIFIED, kind="external", certified_version=version, **more
    )


def latency(client, apparatus, **more):
    return client.observe(apparatus, "p99 latency", "212.0", "ms", **{"method": "wrk for 60 s"} | more)


def test_a_thread_and_its_resume_show_each_citations_standing_now_and_then(app):
    ada, bo, reader = app.join("ada"), app.join("bo"), app.join("rex", "reader")
    billing = service(ada)
    versioned, loose = latency(ada, billing, uncertainty=8), latency(bo, service(bo, None), version="nightly")
    thread = ada.post(HANDOFF, cites=[versioned.id, versioned.id])
    replied = bo.reply(thread, REPLY, cites=[loose.id])
    app.clock.move(60)
    bo.change_apparatus(billing, certified_version="9d0e7aa")

    def standings(shown):
        return [(each.id, each.standing, each.version, each.current_version) for each in shown.evidence]

    uncertified = (loose.id, "uncertified", "nightly", None)
    now = [(versioned.id, "invalidated", "4be91c2", "9d0e7aa"), uncertified]
    assert standings(reader.thread(thread)) == standings(reader.resume(thread)) == now
    then = [(versioned.id, "certified", "4be91c2", "4be91c2"), uncertified]
    assert standings(reader.thread(thread, as_of=replied.seq)) == then
    ada.change_apparatus(billing, certified_version="4be91c2")
    assert standings(reader.thread(thread)) == then

    shown = reader.observation(versioned)
    what = shown.measurement
    assert (shown.kind, shown.author, what.value, what.uncertainty, what.unit) == (
        "reported",
        "ada",
        "212.0",
        "8",
        "ms",
    )
    history = [(each.by, each.certified_version) for each in reader.each(reader.apparatus_changes, billing, limit=2)]
    assert history == [("ada", "4be91c2"), ("bo", "9d0e7aa"), ("ada", "4be91c2")]
    assert [each.id for each in reader.each(reader.observations, order="desc", limit=1)] == [loose.id, versioned.id]
    assert [each.id for each in reader.observations(apparatus=billing).items] == [versioned.id]
    assert [each.id for each in reader.all_apparatus(as_of=versioned.seq).items] == [billing.id]
    assert reader.observations(as_of=billing.seq).items == []
    with pytest.raises(NotFound):
        reader.observation(loose, as_of=versioned.seq)


def test_the_threads_on_invalidated_evidence_follow_each_change_of_version(app):
    ada = app.join("ada")
    one, two = service(ada, "a"), service(ada, "a")
    at_a, at_b, of_two = latency(ada, one).id, latency(ada, one, version="b").id, latency(ada, two).id
    first, second, third, _ = (
        ada.post(HANDOFF, cites=cites).id
        for cites in ([at_a, of_two], [at_b], [], [latency(ada, service(ada, None)).id])
    )
    ada.reply(third, REPLY, cites=[at_a, latency(ada, one).id])

    def invalidated(**query):
        return [thread.id for thread in ada.each(ada.invalidated_threads, limit=1, **query)]

    assert invalidated() == [second]
    ada.change_apparatus(one, certified_version="b")
    assert invalidated() == [third, first]
    ada.change_apparatus(one, certified_version="c")
    ada.change_apparatus(two, certified_version="c")
    ada.close_thread(second)
    assert invalidated() == [third, second, first]
    assert (invalidated(unfinished=True), invalidated(apparatus=two)) == ([third, first], [first])
    ada.change_apparatus(one, certified_version="a")
    assert invalidated() == [second, first]


def test_a_calibration_can_be_cited_and_a_fact_cannot(lite):
    ada, solver = lite.join("ada"), Solver(lite, lite.admin.register_apparatus(CERTIFIED))
    calibration = solver.calibrate()
    [cited] = ada.thread(ada.post(HANDOFF, cites=calibration.id)).evidence
    assert (cited.kind, cited.standing, cited.measurement) == ("calibration", "certified", None)
    details = set()
    for other in (solver.estimate(calibration.id).fact_id, "ob_none"):
        with pytest.raises(Invalid, match=r"cites\[1\]") as refused:
            ada.post(HANDOFF, cites=[calibration.id, other])
        details.add(refused.value.detail)
    assert len(details) == 1


def test_a_withdrawn_measurement_or_name_is_hidden_and_the_standing_stays(lite):
    ada = lite.join("ada")
    billing = service(ada, name="billing")
    observed = latency(ada, billing)
    thread = ada.post(HANDOFF, cites=observed.id)
    ada.withdraw(observed.seq)
    ada.withdraw(billing.seq)
    [cited] = ada.thread(thread, as_of=thread.seq).evidence
    assert (cited.standing, cited.withdrawn, cited.measurement) == ("certified", True, None)
    assert (ada.apparatus(billing).name, lite.admin.apparatus(billing).name) == (None, "billing")
    assert lite.admin.observation(observed).measurement.value == "212.0"


def test_a_bad_observation_is_refused_by_field_and_readers_report_none(lite):
    billing = service(lite.admin)
    for bad in ({"method": " \n"}, {"uncertainty": -1}, {"uncertainty": "5%"}, {"version": "a\x1bb"}):
        with pytest.raises(Invalid) as refused:
            latency(lite.admin, billing, **bad)
        assert [refused.value.field] == list(bad)
    reader = lite.join("rex", "reader")
    for attempt in (lambda: latency(reader, billing), lambda: reader.change_apparatus(billing, certified_version="b")):
        with pytest.raises(Forbidden):
            attempt()
    with pytest.raises(NotFound):
        reader.observations(apparatus="ap_mistyped")
    assert reader.observations().items == []


def test_a_measurement_goes_from_the_command_line_to_whoever_resumes(lite):
    ada = Cli(lite, "ada")
    ada("apparatus", "add", "billing", status=2)
    billing = ada.json("apparatus", "add", "Billing", "--version", "4be91c2")["id"]
    observed = ada.json("observe", "billing", "p99 latency", "212", "ms", "-u", "8", "-m", "wrk \x1b[2J")["id"]
    thread = ada.json("post", HANDOFF, "--cite", observed)["id"]
    assert "certified: it was measured at 4be91c2" in ada("show", thread).stdout
    ada("apparatus", "change", "billing", "--version", "9d0e7aa")
    for shown in (ada("show", thread), ada("resume", thread), ada("observations", observed)):
        assert "invalidated: it was measured at 4be91c2, and the version is now 9d0e7aa" in shown.stdout
        assert "  | p99 latency: 212 ± 8 ms\n  | Method: wrk \\x1b[2J" in shown.stdout
    assert thread in ada("apparatus", "invalidated", "--unfinished").stdout
    assert "212 ± 8 ms" in ada("observations", "-a", "billing").stdout
    assert all(
        "9d0e7aa" in ada("apparatus", *each).stdout for each in (["list"], ["show", billing], ["history", billing])
    )

    below = ada.json("observe", billing, "change", "-3.5", "%", "-m", "A/B")["id"]
    assert lite.admin.observation(below).measurement.value == "-3.5"


def test_the_commands_keep_a_name_for_one_apparatus(lite):
    ada = Cli(lite, "ada")
    first = ada.json("apparatus", "add", "ap_server", "--version", "1")["id"]
    assert first in ada("apparatus", "add", "AP_server ", "--version", "2", status=1).stderr
    assert ada.json("apparatus", "show", "ap_server")["id"] == first
    lite.admin.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external", name="ap_server")
    assert first in ada("observe", "ap_server", "q", "1", "ms", "-m", "m", status=1).stderr


def test_a_task_is_opened_solved_and_scored_on_the_command_line(lite, tmp_path):
    admin, solver = Cli(lite), Cli(lite)
    admin("apparatus", "add", "rig", "--simulated", "--coefficient", "-0.1")
    task = admin.json("task", "open", "rig", "--separation", "7", "--threshold", "0", "--ttl", "10m")
    solver.environment["PASSDOWN_TOKEN"] = task["token"]

    def call(tool, arguments):
        file = tmp_path / "arguments.json"
        file.write_text(str(arguments).replace("'", '"') + "\r\n", encoding="utf-16")
        return solver.json("task", "call", task["id"], tool, "--file", file)["result"]

    assert "which leaves 7" in solver("task", "call", task["id"], "finish", "{oops", status=1).stderr
    assert "Decisions left: 6" in solver("task", "call", task["id"], "search_memory", '{"query": "x"}').stdout
    source = call("run_calibration", {"experiment_id": task["calibrations"][0]["id"]})["id"]
    estimate = call("estimate_parameters", {"source_ids": [source], "dynamics_assumptions": task["dynamics"]["id"]})
    fact = call("integrate_public_rules", {"parameter_fact_id": estimate["fact_id"], "target_id": task["target"]["id"]})
    assert f"Integration {fact['fact_id']}: DOES_NOT_OCCUR" in solver("task", "show", task["id"]).stdout
    call("finish", {"summary": fact["status"], "integration_fact_id": fact["fact_id"]})
    assert admin("task", "score", task["id"]).stdout.split()[-6:] == [
        "finished",
        fact["status"],
        "yes",
        "valid",
        "yes",
        "6",
    ]
    assert "1 supported, 0 unsupported" in admin("task", "scores", "-a", "rig").stdout
    admin("task", "cancel", admin("task", "open", "rig").stdout.split()[1])
    assert [line.split()[1] for line in admin("task", "list").stdout.splitlines()] == ["STATE", "cancelled", "finished"]
    assert "s*(1 - k)^n" in admin("task", "dynamics").stdout
