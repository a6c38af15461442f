"""Makes a stored log with every type of event, and records what the server answered about it.

Run: python -m tests.formats.make NUMBER

Add the next number when an event gets a new type or version, or the file a new format. A stored log stands for the
data that users have, so none is ever made again.
"""

import json
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

from passdown.server.app import open_store
from passdown.server.features.identity import commands as identity
from passdown.server.features.identity.operator import recover_admin
from passdown.server.features.proofs import archives, signing_keys
from passdown.server.settings import Settings
from passdown.signing import KeyFile
from passdown_domain.evidence.snapshots import Snapshot, digest_of, listing
from passdown_domain.evidence.tools import InvalidCall
from tests.support.handoffs import artifact
from tests.support.servers import App, Clock
from tests.support.texts import HANDOFF, REPLY

FOLDER = Path(__file__).parent
# Wording is the release's own, and no part of the log.
PROSE = {"objective", "contracts", "dynamics", "tools"}


def team(app):
    admin = app.admin
    for name in ("gone", "forgetful"):
        app.join(name)
    app.client(app.join("gone").add_agent("gone's agent").token).add_agent("its agent")
    admin.revoke_participant("gone")
    admin.set_agent_policy(allowed=False)
    admin.add_agent("butler")
    admin.rotate_token("forgetful")
    app.join("deputy", "admin")
    recover_admin(app.store, None, "deputy")
    admin.add_workspace("other")
    admin.add_webhook(app.url, name="#café", format="slack", kinds=["question"], participant="deputy")
    admin.remove_webhook(admin.add_webhook(app.url))


def evidence(app):
    admin, ada = app.admin, app.join("ada")
    service = ada.register_apparatus("CERTIFIED_VERSION", kind="external", name="billing", certified_version="4be91c2")
    observed = ada.observe(service, "attempts", 14, "1", method="tests/test_retry.py")
    ada.change_apparatus(service, certified_version="9d0e7aa")

    bench = admin.register_apparatus("CERTIFIED_VERSION", certified_version="v1")
    for _ in range(2):
        task = admin.open_task(bench)
        solver = app.client(task.token)
        if matches := solver.search_memory(task, "calibration", apparatus=bench).result.matches:
            source = matches[0].id
            solver.retrieve_memory(task, source)
        else:
            source = solver.run_calibration(task, task.calibrations[0]).result.id
        fact = solver.estimate_parameters(task, source, rationale="It is of this version.").result.fact_id
        integration = solver.integrate_public_rules(task, fact, task.target).result.fact_id
        solver.finish_task(task, "INSUFFICIENT_EVIDENCE", integration)
    task = admin.open_task(bench)
    with suppress(InvalidCall):
        app.client(task.token).call_tool(task, "run_calibration", {})
    admin.cancel_task(task)
    admin.change_apparatus(bench, certified_version="v2", redraw=True)
    return observed


def work(app, observed):
    admin, ada, zoe = app.admin, app.join("ada"), app.join("Zoë")
    old = ada.post(HANDOFF)
    thread = ada.post(HANDOFF, supersedes=old, cites=observed.id, artifact=ada.publish(artifact()).sha256)
    lease = ada.claim(f"thread:{thread.id}")
    app.clock.move(60)
    ada.renew(lease)
    ada.status(lease, "blocked", note="Waiting for the café's sandbox.")
    for answer in (zoe.decline, zoe.accept):
        ada.offer(lease, "Zoë")
        taken = answer(lease)
    zoe.reply(thread, REPLY, lease=taken)
    admin.withdraw(ada.reply(old, REPLY), "It is on the wrong thread.")
    zoe.release(taken)
    ada.ack(ada.inbox().items[0])
    ada.close_thread(thread, "done")
    ada.reopen_thread(thread, "It came back.")
    admin.revoke_lease(zoe.claim("name:deploy"), "The freeze began.")
    files = ada.claim(
        ["path:billing/**", "name:schema"],
        repository="example.com/shop",
        repository_aliases=["example.org/shop"],
        ttl_seconds=30,
    )
    ada.renew(files)
    for seconds in (60, -20):
        app.clock.move(seconds)
        app.sweep()
    zoe.claim("name:lost-in-the-restore")


def plans(app):
    ada = app.join("ada")
    epic = ada.add("Saved carts", priority=1, keywords="carts", source_id="shop-17")
    first = ada.add(
        "Store carts",
        parent=epic,
        paths="carts/**",
        repository="example.com/shop",
        repository_aliases=["example.org/shop"],
    )
    second = ada.add("Show the cart", "With its total.", parent=epic, not_before="2026-03-09")
    ada.plan(second, add_after=first, priority=0, keywords=["carts", "café"])
    ada.status(ada.claim_next(parent=epic), "done", "They are in the table carts.")


def conversation(app):
    ada, zoe = app.join("ada"), app.join("Zoë")
    thread = ada.add("Refund in the order's currency")
    ada.comment(thread, "It came up twice.", source_id="shop-17#1")
    lease = zoe.claim(f"thread:{thread.id}")
    zoe.withdraw(zoe.ask(thread, "Is it urgent?"))
    question = zoe.ask(thread, "Which rate applies?", to="ada", options=["that of the order", "today's"])
    zoe.status(lease, "blocked")
    ada.answer(question, "That of the order.")
    zoe.submit(lease, "It is on the branch refunds.", to="ada")
    ada.request_changes(thread, "@Zoë a refund of zero fails.")
    zoe.submit(zoe.claim(f"thread:{thread.id}"))
    ada.approve(thread)
    app.admin.put_topic("releases", {"done_requires": ["evidence", "review"]})
    app.admin.close_thread(ada.post("Ship 2.0", topic="releases"), "done", "It went out by hand.")


def runs(app):
    ada, commit = app.join("ada"), "4be91c2" + "0" * 33
    manifest = {"billing/retry.py": f"100644 {'e' * 40}"}
    files = Snapshot(
        digest=digest_of(manifest),
        count=1,
        paths=("billing",),
        commit=commit,
        uncommitted=True,
        repositories=("example.com/shop",),
        listed=listing(manifest, {}),
    )
    ran = {"started_at": "2026-03-02T09:00:00Z", "duration_seconds": 1.5, "output": "3 passed", "files": files}
    run = ada.record_run("pytest tests/billing", 0, **ran, folder="billing", changed=["billing/retry.py"])
    queue = ada.register_apparatus("CERTIFIED_VERSION", kind="external", name="queue", certified_version=commit)
    tied = ada.observe(queue, "depth", 3, "jobs", method="queue stats", files=files)
    ada.status(ada.claim(f"thread:{ada.add('Bound the retries').id}"), "done", cites=[run, tied])


def views(app):
    http, events = app.http(), app.events()
    paths = ["threads", "leases", "participants", "topics", "apparatus", "observations", "tasks", "log/key"]
    paths += ["webhooks"]
    for event in events:
        data = event.data
        if event.type == "thread.posted":
            paths += [f"threads/{data['thread_id']}"]
        elif event.type in ("lease.granted", "lease.accepted"):
            paths += [f"leases/{data['lease_id']}", f"threads?as_of={event.seq}"]
        elif event.type == "task.finished":
            paths += [f"tasks/{data['task_id']}", f"tasks/{data['task_id']}/score"]
    answers = {f"/api/{path}": http.get(f"/api/{path}").raise_for_status().json() for path in paths}
    return {path: {key: answer[key] for key in answer if key not in PROSE} for path, answer in answers.items()}


def make(log, recorded, home):
    url, clock, environment = f"sqlite:///{home / 'passdown.db'}", Clock(), {"PASSDOWN_HOME": str(home)}
    environment["PASSDOWN_WEBHOOK_ALLOW"] = "127.0.0.1"
    keys, quiet = KeyFile(Settings.from_environment(environment).signing_key_file), lambda *_: None
    # The log starts in the first format, so that it holds the record of an upgrade.
    with patch.object(identity, "LOG_FORMAT", 1), App(url, clock, environment) as app:
        team(app)
        plans(app)
        conversation(app)
        runs(app)
        work(app, evidence(app))
        signing_keys.rotate_all(app.store, keys, lost=False)
        archives.write(app.database, keys, home / "backup", "backup", None, quiet)
    with closing(open_store(url, clock)) as store:
        archives.restore_file(store, keys, home / "backup", home / "replaced", quiet)
    with App(url, clock, environment) as app:
        app.admin.claim("path:docs/**", repository="example.com/shop", mode="shared")
        archives.write(app.database, keys, log, "export", "default", quiet)
        recorded.write_text(json.dumps({"clock": clock.instant, "views": views(app)}, indent=1) + "\n")


if __name__ == "__main__":
    number = int(sys.argv[1])
    if (FOLDER / f"log-{number}.jsonl").exists():
        sys.exit(f"log-{number}.jsonl exists, and is never made again. Take the next number.")
    with tempfile.TemporaryDirectory() as scratch:
        make(FOLDER / f"log-{number}.jsonl", FOLDER / f"views-{number}.json", Path(scratch))
