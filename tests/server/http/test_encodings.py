"""A body in another script arrives as the same text in every Unicode encoding, over REST and over MCP."""

import json

import pytest

from tests.support.mcp_agent import message
from tests.support.servers import ForkedServer

# So long that few of its bytes in UTF-16 are zero.
NOTE = "Перезапустить ночной импорт, предварительно проверив конфигурацию. " * 10 + "Всё."
SAVED = [(encoding, mark) for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le") for mark in ("", "\ufeff")]
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ForkedServer(tmp_path_factory.mktemp("encodings") / "home") as started:
        yield started


@pytest.mark.parametrize("surface", ["rest", "mcp"])
@pytest.mark.parametrize(("encoding", "mark"), SAVED)
def test_a_note_in_russian_is_stored_as_it_was_written(server, surface, encoding, mark):
    lease = server.admin.claim(f"name:{surface}-{encoding}-{len(mark)}")
    path, body = f"/api/leases/{lease.id}/status", {"state": "working", "note": NOTE}
    if surface == "mcp":
        path, body = "/mcp", message("tools/call", name="status", arguments={"lease_id": lease.id, **body})
    raw = (mark + json.dumps(body, ensure_ascii=False)).encode(encoding)
    assert server.http().post(path, content=raw, headers=JSON).status_code == 200
    assert server.admin.get_lease(lease).status.note == NOTE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_a_declared_charset_holds_unless_a_byte_order_mark_says_otherwise(server, encoding):
    raw = json.dumps({"resource": f"name:импорт-{encoding}"}, ensure_ascii=False).encode(encoding)
    answer = server.http().post("/api/leases", content=raw, headers={"Content-Type": "text/json; charset=windows-1251"})
    assert answer.json()["resources"] == [f"name:импорт-{encoding}"]
