"""The document itself. Every answer in every test is also held against it: see `tests/support/contract.py`."""

import re
import subprocess
import sys

import httpx
import pytest
from jsonschema import Draft202012Validator
from litestar import get

from passdown.server.features.leases import queries
from passdown.server.http.api import api_router
from tests.support.contract import check_response


def test_the_document_and_its_page_need_no_token_and_no_other_site(lite):
    document = httpx.get(f"{lite.url}/schema/openapi.json", timeout=60).json()
    page = httpx.get(f"{lite.url}/schema", timeout=60).text
    for schema in document["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    operations = [
        each["operationId"] for methods in document["paths"].values() for each in methods.values() if each["summary"]
    ]
    assert len(set(operations)) == sum(map(len, document["paths"].values()))
    assert all(path in page for path in document["paths"])
    assert set(re.findall(r'href="#([^"]+)', page)) <= set(re.findall(r'id="([^"]+)', page))
    assert re.findall(r"<script|<link|<img|https?://", page) == []


def test_no_member_of_a_request_has_a_default_that_a_generator_would_make_required(lite):
    document = httpx.get(f"{lite.url}/schema/openapi.json", timeout=60).json()
    schemas = document["components"]["schemas"]
    pending = [each.get("requestBody") for methods in document["paths"].values() for each in methods.values()]
    seen = set()
    while pending:
        names = set(re.findall(r"#/components/schemas/([^']+)", str(pending.pop()))) - seen
        seen |= names
        pending += [schemas[name] for name in names]
    assert [name for name in seen for each in schemas[name].get("properties", {}).values() if "default" in each] == []
    assert schemas["NewLease"]["properties"]["mode"]["x-default"] == "exclusive"


def test_the_contract_check_can_fail():
    request = httpx.Request("GET", "http://server/api/leases")
    for status, body in ((200, {"items": [{"id": 1}], "next": None}), (418, {})):
        with pytest.raises(AssertionError):
            check_response(httpx.Response(status, json=body, request=request))


def test_a_crash_is_a_problem_that_repeats_nothing(lite, monkeypatch):
    monkeypatch.setattr(queries, "find_lease", lambda *_: {}["a user's text"])
    answer = httpx.get(f"{lite.url}/api/leases/ls_1", headers={"Authorization": f"Bearer {lite.tokens['admin']}"})
    assert (answer.status_code, answer.headers["content-type"]) == (500, "application/problem+json")
    assert "user's text" not in answer.text


def test_the_policy_reports_the_limits(lite):
    limits = lite.admin.policy().limits
    assert (limits["lease_default_seconds"], limits["lease_max_seconds"], limits["page_max_items"]) == (
        1800,
        604800,
        1000,
    )
    assert {"request_body_max_bytes", "json_depth_max_levels", "idempotency_key_life_seconds"} <= set(limits)


def test_the_policy_does_not_depend_on_which_modules_were_imported():
    def limits_after(imports):
        code = f"{imports}\nfrom passdown_domain import limits\nprint(limits.declared())"
        return subprocess.check_output([sys.executable, "-c", code], text=True)

    everything = (
        "import importlib, pkgutil, passdown\n"
        "for each in pkgutil.walk_packages(passdown.__path__, 'passdown.'):\n"
        "    each.name.endswith('__main__') or importlib.import_module(each.name)"
    )
    assert limits_after("import passdown.server.app") == limits_after(everything)


def test_a_handler_that_would_need_no_token_is_refused_at_the_start():
    @get("/api/ping")
    async def ping() -> str:
        return "pong"

    with pytest.raises(TypeError, match="ping must take `context`"):
        api_router("tests", [ping])
