"""Schemathesis makes valid and invalid requests from the served OpenAPI document, and judges the answers by it."""

import random
from contextlib import suppress

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from passdown.demo.day import fill
from passdown_domain.evidence.snapshots import Snapshot, digest_of
from tests.support.servers import App
from tests.support.texts import HANDOFF, REPLY

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
ENDLESS = "GET /api/events/stream"
EXAMPLES = {schemathesis.GenerationMode.POSITIVE: 8, schemathesis.GenerationMode.NEGATIVE: 3}
RUN = {"command": "pytest", "exit_status": 0, "started_at": "2026-03-01", "duration_seconds": 1}
# Chance seldom makes a body that these routes accept, so half of their requests are a good one with a field added.
GOOD_BODIES = {
    "POST /api/topics/{topic}/posts": {"body": HANDOFF},
    "POST /api/topics/{topic}/check": {"body": HANDOFF},
    "POST /api/threads/{thread_id}/replies": {"body": REPLY},
    "POST /api/apparatus/{apparatus_id}/changes": {"certified_version": "next"},
    "POST /api/threads/{thread_id}/comments": {"body": "@bo hello"},
    "POST /api/threads/{thread_id}/questions": {"body": "Which?"},
    "POST /api/questions/{question_id}/answer": {"body": "This."},
    "POST /api/threads/{thread_id}/review": {"decision": "approve"},
    "POST /api/leases": {"resource": ""},
    "POST /api/leases/{lease_id}/revoke": {"reason": "Stuck."},
    "POST /api/observations": {"apparatus_id": "", "quantity": "p95", "value": 1, "unit": "ms", "method": "bench"},
    "POST /api/runs": RUN,
    "POST /api/tasks/{task_id}/tools/{tool}": {"query": "calibration", "limit": 1},
}


class Known:
    """Values that the server knows, by the name of the parameter. What a request may use up is made anew."""

    def __init__(self, server):
        self.admin, self.bo, self.chance = server.admin, server.join("bo"), random.Random(1)
        fill(self.admin, server.clock.move)
        threads = self.admin.threads().items
        self.task = self.admin.tasks().items[0]
        self.lasting = {
            "thread_id": [each.id for each in threads],
            "apparatus_id": [each.id for each in sorted(self.admin.all_apparatus().items, key=lambda each: each.kind)],
            "observation_id": [each.id for each in self.admin.observations().items],
            "sha256": list(filter(None, (self.admin.thread(each).post.artifact for each in threads))),
            "seq": [each.seq for each in self.admin.events(type="lease.status").items],
            "tool": ["search_memory", *self.admin.task(self.task).tools],
            "resource": ["name:free", "name:deploy-staging", f"thread:{threads[-1].id}"],
            "topic": ["handoffs"],
            "q": ["th_", "billing"],
            "from": [1, 7],
            "since": ["2026-03-01", "0001-01-01T00:00+23:00", "9999-12-31T23:59-23:00"],
        }

    def fresh(self):
        return f"x{self.chance.getrandbits(48):x}"

    def value(self, name, path, plain):
        if name == "lease_id":
            if path.endswith(("accept", "decline")):
                return self.bo.offer(self.bo.claim(f"name:{self.fresh()}"), "admin").id
            thread = path.endswith("submit") and self.bo.add("Refunds")
            return self.admin.claim(f"thread:{thread.id}" if thread else f"name:{self.fresh()}").id
        if name == "thread_id" and path.endswith(("questions", "review")) and plain:
            thread = self.bo.add("Refunds")
            self.bo.submit(self.bo.claim(f"thread:{thread.id}"))
            return thread.id
        if name in ("question_id", "comment_id"):
            return self.bo.ask(self.bo.add("Refunds"), "Which?").id
        if name == "thread_id" and path.endswith(("replies", "close", "reopen")) and plain:
            thread = self.bo.post(HANDOFF)
            return self.bo.close_thread(thread).id if path.endswith("reopen") else thread.id
        if name == "observation_id" and path.endswith("files") and plain:
            return self.bo.record_run(**RUN, files=Snapshot(digest=digest_of({}), count=0)).id
        if name == "webhook_id":
            return self.admin.add_webhook(self.admin.url).id
        if name == "to":
            return "bo" if path.endswith(("offer", "submit", "questions")) else 9
        if name == "apparatus_id" and path == "/api/tasks":
            return self.admin.register_apparatus("NO_CONTINUITY_CERTIFICATE").id
        if name == "reply_id":
            return self.bo.reply(self.bo.post(HANDOFF), REPLY).id
        if name == "name":
            return self.admin.add_participant(self.fresh()).name if "{name}" in path else self.fresh()
        if name == "task_id":
            return self.task.id if path.endswith("score") else self.open_task().id
        values = self.lasting.get(name, [None])
        return values[0] if plain else self.chance.choice(values)

    def open_task(self):
        self.opened = self.admin.open_task(self.admin.register_apparatus("NO_CONTINUITY_CERTIFICATE"))
        return self.opened

    def put_into(self, case, plain):
        """Most ids in a request become real ones, and in a `plain` one all. Returns the token that suits it."""
        self.opened = None
        good = GOOD_BODIES.get(case.operation.label)
        if good and isinstance(case.body, dict) and (plain or self.chance.random() < 0.5):
            case.body = good | dict(list(case.body.items())[: 0 if plain else 1])
        if plain and case.path == "/api/artifacts":
            case.body = HANDOFF.encode()
        for values in (case.path_parameters, case.query, case.body):
            for name in list(values) if isinstance(values, dict) else ():
                if name == "wait_seconds":
                    values[name] = 0
                elif name == "url":  # The server must never be given an address that chance has made.
                    values[name] = self.admin.url
                elif (plain or self.chance.random() < 0.8) and (value := self.value(name, case.path, plain)):
                    values[name] = value
        return self.opened.token if self.opened and "/tools/" in case.path else self.admin._token


@pytest.fixture
def lite(tmp_path, clock):
    with App(f"sqlite:///{tmp_path / 'passdown.db'}", clock, {"PASSDOWN_WEBHOOK_ALLOW": "127.0.0.1"}) as started:
        yield started


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(lite):
    known, statuses = Known(lite), {}
    schema = schemathesis.openapi.from_dict(lite.http().get("/schema/openapi.json").json())
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations() if each.ok().label != ENDLESS]
    # A new revision of the topic would change what every later post is judged by.
    operations.sort(key=lambda each: ["get", "post", "put"].index(each.method))

    def send(case, plain):
        headers = {"Authorization": f"Bearer {known.put_into(case, plain)}"}
        response = case.call(base_url=lite.url, headers=headers, session=session, allow_redirects=False)
        if plain:
            statuses[case.operation.label] = (response.status_code, response.text[:200])
        case.validate_response(response, checks=CHECKS)

    with requests.Session() as session:
        session.trust_env = False
        for operation in operations:
            for mode, examples in EXAMPLES.items():
                # The first valid request is the simplest. It shows that the route is reached, whatever chance does.
                for number, case in enumerate(cases(operation, mode, examples)):
                    send(case, plain=number == 0 and mode.is_positive)

    assert len(statuses) == len(operations) > 50
    never_carried_out = {label: answer for label, answer in statuses.items() if answer[0] >= 300}
    assert not never_carried_out


def cases(operation, mode, examples):
    """They are drawn first and sent afterwards, since the server's state changes and a replay would differ."""
    drawn = []

    @settings(max_examples=examples, phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode))
    def draw(case):
        drawn.append(case)

    with suppress(Unsatisfiable):  # A route that takes no input has no invalid request.
        draw()
    return drawn
