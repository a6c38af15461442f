"""Runs every operation of the client against PASSDOWN_URL, and prints which ones it has and which ones answered.

The released code runs this, so each answer is decoded by that release's types.
"""

import asyncio
import json
from functools import partial

import pytest

from passdown import AsyncClient, Client, errors
from tests.support.texts import HANDOFF, REPLY

exercised = set()


class Counted:
    """A client that notes each operation that returned."""

    def __init__(self, token=None):
        self._client = Client(token=token, retry_seconds=0)

    def __getattr__(self, name):
        def call(*arguments, **options):
            answer = getattr(self._client, name)(*arguments, **options)
            exercised.add(name)
            return answer

        return call


def refused(kind, code, operation, *arguments, **options):
    with pytest.raises(kind) as raised:
        operation(*arguments, **options)
    assert raised.value.code == code, repr(raised.value)
    return raised.value


def team():
    assert ada.whoami().name == "ada"
    leaver = Counted(admin.add_participant("leaver", "reader").token)
    refused(errors.Forbidden, "forbidden", leaver.claim, "name:deploy")
    assert Counted(admin.rotate_token("leaver").token).whoami().role == "reader"
    refused(errors.Unauthenticated, "unauthenticated", leaver.whoami)
    assert admin.revoke_participant("leaver").seq
    refused(errors.NameTaken, "name_taken", admin.add_participant, "ada")
    assert {"admin", "ada", "bo"} <= {each.name for each in admin.participants().items}
    assert Counted(admin.add_workspace("other").token).whoami().workspace_id != ada.whoami().workspace_id
    assert ada.sign_in_link().path.startswith("/signin")


def topics():
    assert ada.policy().limits["page_max_items"] == 1000
    assert admin.put_topic("notes", {"rules": [{"id": 1, "clause": "Blame no one."}]}).revision == 1
    assert {"handoffs", "notes"} <= {each.topic for each in ada.topics().items}
    assert ada.topic().rules


def evidence():
    service = ada.register_apparatus("CERTIFIED_VERSION", kind="external", name="billing", certified_version="v1")
    observed = ada.observe(service, "attempts", 14, "1", method="tests/test_retry.py")
    citing = ada.post(HANDOFF, cites=observed.id)
    ada.change_apparatus(service, certified_version="v2")
    assert ada.apparatus(service).certified_version == "v2"
    assert service.id in [each.id for each in ada.all_apparatus().items]
    assert ada.apparatus_changes(service).items
    assert ada.observation(observed).id == observed.id
    assert [each.id for each in ada.observations(apparatus=service).items] == [observed.id]
    assert [each.id for each in ada.invalidated_threads().items] == [citing.id]
    assert ada.resume(citing).evidence
    ada.close_thread(citing, "abandoned")


def tasks():
    assert ada.dynamics()
    bench = admin.register_apparatus("CERTIFIED_VERSION", certified_version="v1")
    first = admin.open_task(bench)
    solver = Counted(first.token)
    source = solver.run_calibration(first, first.calibrations[0]).result.id
    refused(errors.InvalidCall, "invalid_tool_call", solver.call_tool, first, "run_calibration", {})
    refused(errors.TaskOpen, "task_open", admin.change_apparatus, bench, certified_version="v2")
    assert solver.call_tool(first, "finish", {"summary": "INSUFFICIENT_EVIDENCE"}).result

    task = admin.open_task(bench)
    solver = Counted(task.token)
    assert [each.id for each in solver.search_memory(task, "calibration", apparatus=bench).result.matches] == [source]
    assert solver.retrieve_memory(task, source).result
    fact = solver.estimate_parameters(task, source, rationale="It is of this version.").result.fact_id
    integration = solver.integrate_public_rules(task, fact, task.target).result.fact_id
    assert solver.finish_task(task, "INSUFFICIENT_EVIDENCE", integration).result
    assert admin.task(task).state == "finished"
    assert admin.score(task)
    assert admin.task(admin.cancel_task(admin.open_task(bench))).state == "cancelled"
    refused(errors.TaskEnded, "task_ended", admin.cancel_task, task)
    assert len(admin.tasks(apparatus=bench).items) == admin.scorecard(apparatus=bench).tasks == 3


def threads():
    assert ada.check(HANDOFF).findings
    assert refused(errors.RubricRejected, "rubric_rejected", ada.post, "Worked on it for a while.").verdict.findings
    refused(errors.SecretDetected, "secret_detected", ada.post, f"{HANDOFF} Use {ada._client._token}.")
    refused(errors.NotFound, "not_found", ada.thread, "th_" + "0" * 20)
    assert refused(errors.Invalid, "invalid_request", ada.threads, limit=0).field == "limit"
    refused(errors.TooLarge, "too_large", ada.discover, "word " * 2000)

    digest = ada.publish(b"# Billing retry\n").sha256
    assert bo.artifact(digest) == b"# Billing retry\n"
    assert bo.resume(digest).kind == "artifact"
    old = ada.post(HANDOFF)
    thread = ada.post(HANDOFF, supersedes=old, artifact=digest, keywords="billing", idempotency_key="once")
    refused(errors.Invalid, "idempotency_key_reused", ada.post, HANDOFF, idempotency_key="once")
    assert thread.id in [each.id for each in bo.discover("billing").candidates]
    assert bo.ids(thread.id[:-1]).items == [thread.id]

    lease = bo.claim_next(keywords="billing")
    assert lease.resources == (f"thread:{thread.id}",)
    assert bo.claim_next(keywords="billing") is None
    reply = bo.reply(thread, REPLY, lease=lease)
    assert bo.status(lease, "blocked", "The sandbox is down.").status.state == "blocked"
    assert ada.resume(thread, full=True).holder == ada.who(thread).lease.holder == "bo"
    assert bo.status(lease, "done").end_reason == "done"
    refused(errors.WrongState, "thread_state", ada.claim, f"thread:{thread.id}")
    reopened = ada.reopen_thread(thread, "It came back.")
    assert reopened.state == "open"
    assert ada.close_thread(thread).state == "done"
    assert admin.withdraw(reply, "Wrong thread.").seq < admin.withdraw(old).seq < admin.withdraw(reopened.seq).seq
    assert [each.id for each in ada.thread(thread).replies.items] == [reply.id]
    assert ada.thread(thread, as_of=lease.seq).state == "claimed"
    assert {each.state for each in ada.threads().items} >= {"abandoned", "superseded", "done"}


def leases():
    lease = ada.claim(["path:billing/**", "name:schema"], repository="example.com/shop")
    assert refused(errors.LeaseHeld, "lease_held", bo.claim, "name:schema").holder == "ada"
    refused(errors.Refusal, "not_holder", bo.renew, lease)
    assert ada.renew(lease).fence == bo.get_lease(lease).fence == lease.fence
    assert [each.id for each in bo.leases(holder="ada").items] == [lease.id]
    assert ada.offer(lease, "bo").offered_to == "bo"
    assert bo.decline(lease).offered_to is None
    ada.offer(lease, "bo")
    taken = bo.accept(lease)
    assert taken.previous.holder == "ada"
    assert admin.revoke_lease(taken, "The freeze began.").end_reason == "revoked"
    assert refused(errors.LeaseLost, "lease_lost", bo.renew, taken).reason == "revoked"
    assert ada.release(ada.claim("name:docs", mode="shared")).end_reason == "released"
    with ada.lease("name:deploy") as held:
        assert held.fence > taken.fence


def log():
    events = list(admin.each(partial(admin.events, limit=20)))
    assert [each.seq for each in events] == list(range(1, len(events) + 1))
    assert list(admin.watch(until=events[-1].at)) == events
    assert len(ada.log_entries(limit=1000).items) == int(ada.checkpoint().splitlines()[1]) == len(events)
    assert ada.log_key().verifier_key
    assert ada.inclusion_proof(2).proof
    assert ada.consistency_proof(3).proof


async def awaited():
    async with AsyncClient() as client, client.lease("name:deploy") as held:
        assert (await client.get_lease(held.id)).active


admin = Counted()
ada, bo = (Counted(admin.add_participant(name).token) for name in ("ada", "bo"))
for part in (team, topics, evidence, tasks, threads, leases, log):
    part()
asyncio.run(awaited())
admin.close()

operations = {name for client in (Client, AsyncClient) for name in dir(client) if not name.startswith("_")}
print(json.dumps({"operations": sorted(operations), "exercised": sorted(exercised)}))
