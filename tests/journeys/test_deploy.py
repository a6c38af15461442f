"""The files in deploy/. The proxy's configuration is run for real; the unit is checked by systemd's own tool."""

import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from passdown import Client, Unreachable
from tests.support.mcp_agent import over_http
from tests.support.postgres import free_port
from tests.support.servers import ADMIN_TOKEN, ForkedServer
from tests.support.shared import unavailable
from tests.support.waiting import until

DEPLOY = Path(__file__).parents[2] / "deploy"


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


@contextmanager
def proxy(folder, port, nodes):
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "PASSDOWN_HOST": f"localhost:{port}",
        "PASSDOWN_BIND": "127.0.0.1",
        "PASSDOWN_HTTP_PORT": str(free_port()),
        "PASSDOWN_NODES": " ".join(f"127.0.0.1:{node.port}" for node in nodes),
    }
    command = [program("caddy"), "run", "--adapter", "caddyfile", "--config", DEPLOY / "Caddyfile"]
    with (folder / "caddy.log").open("wb") as log, subprocess.Popen(command, env=settings, stderr=log) as caddy:
        try:
            yield until(
                lambda: (
                    next(folder.glob("**/certificates/**/localhost.crt"), None) and next(folder.glob("**/root.crt"))
                ),
                60,
            )
        finally:
            caddy.kill()


def test_the_proxy_serves_two_nodes_with_the_feed_and_mcp_and_outlives_one(tmp_path, home, cluster, monkeypatch):
    port, database = free_port(), cluster.new_database()
    url = f"https://localhost:{port}"
    one, two = (ForkedServer(home, database, public_url=url) for _ in range(2))
    with one, two, proxy(tmp_path, port, (one, two)) as authority:
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        with Client(url, ADMIN_TOKEN, retry_seconds=60) as client, closing(client.watch(type="lease.")) as feed:
            first = client.claim("name:first")
            assert next(feed).data["lease_id"] == first.id
            # A node's request ids all start alike.
            assert (
                len({client._http.get("/api/whoami").headers["x-request-id"].partition("-")[0] for _ in range(4)}) == 2
            )

            with over_http(SimpleNamespace(url=url), ADMIN_TOKEN) as agent:
                agent("claim", resources=["name:by-mcp"])
            assert next(feed).subject == "name:by-mcp"

            with suppress(httpx.ReadTimeout):
                client._http.post("/api/leases", json={"resource": "name:first", "wait_seconds": 40}, timeout=1)
            until(lambda: any('"status":408' in node.log.read_text() for node in (one, two)))  # The waiter has left.

            for dying, surviving in ((one, two), (two, one)):
                dying.kill()
                lease = client.claim(f"name:with-{surviving.port}")
                assert next(feed).data["lease_id"] == lease.id
                dying.start()
        monkeypatch.delenv("SSL_CERT_FILE")
        with Client(url, ADMIN_TOKEN, retry_seconds=0) as wary, pytest.raises(Unreachable, match="certificate"):
            wary.whoami()


def test_systemd_accepts_the_unit_and_rates_it_as_confined(tmp_path):
    unit = tmp_path / "passdown.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/passdown/bin", str(Path(sys.executable).parent)))
    analyze = program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr
    subprocess.run(
        [analyze, "security", "--offline=true", "--threshold=20", unit], check=True, stdout=subprocess.DEVNULL
    )
