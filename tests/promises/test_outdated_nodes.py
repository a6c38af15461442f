"""A released node that is left running must not write once today's code has upgraded its database."""

import httpx
import pytest

from tests.promises.releases import RELEASES, TODAY, released
from tests.support.servers import ADMIN_TOKEN


@pytest.mark.parametrize("commit", RELEASES)
def test_a_running_released_node_answers_every_write_with_503(commit, database_url, home, tmp_path):
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    with released(commit).server(home, database_url) as old, httpx.Client(base_url=old.url, headers=headers) as http:
        lease = http.post("/api/leases", json={"resource": "name:before"}).raise_for_status().json()
        TODAY.passdown("backup", tmp_path / "before.jsonl", home=home, database_url=database_url)
        http.post(f"/api/leases/{lease['id']}/renew").raise_for_status()  # A backup upgrades nothing.

        with TODAY.server(home, database_url) as new:
            last = new.events()[-1].seq
            writes = {
                "/api/leases": {"resource": "name:after"},
                f"/api/leases/{lease['id']}/release": {},
                "/api/workspaces": {"name": "another"},
                "/api/sign-in-links": {},
            }
            assert {http.post(path, json=body).status_code for path, body in writes.items()} == {503}
            reads = ("/readyz", "/api/leases?resource=path:src/", "/api/threads", f"/api/leases/{lease['id']}")
            assert {http.get(path).status_code for path in reads} == {503}
            assert new.events()[-1].seq == last
            assert new.admin.renew(lease["id"]).active
