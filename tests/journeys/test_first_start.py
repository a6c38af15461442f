import json
import stat
import subprocess
import sys

import pytest

from passdown import Client
from passdown.errors import Unauthenticated
from tests.support.servers import ForkedServer, ServerProcess, clean_environment


def passdown(*arguments, status=0, **settings):
    done = subprocess.run(
        [sys.executable, "-m", "passdown", *arguments],
        env=clean_environment(**settings),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done.stdout + done.stderr


def test_the_first_start_leaves_a_private_profile_that_works_and_follows_the_port(home):
    server = ServerProcess(home, admin_token=None)
    for _ in range(2):
        server.port = 0
        with server, Client() as client:
            assert (client.whoami().role, client.url) == ("admin", server.url)
            assert server.url.startswith("http://127.0.0.1:")
            assert client._token not in server.log.read_text()
    assert {path.name: stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (home, *home.iterdir())} == dict.fromkeys(
        (home.name, *(p.name for p in home.iterdir())), 0
    )


def test_a_lost_admin_token_is_recovered_beside_the_running_server(home, database_url):
    with ForkedServer(home, database_url) as server:
        lost = server.admin
        lost.whoami()
        (home / "profiles.json").unlink()
        printed = passdown("admin", "recover", "--json", home=home, database_url=database_url, url=server.url)
        with pytest.raises(Unauthenticated):
            lost.whoami()
        with Client() as saved:
            assert saved._token == json.loads(printed.splitlines()[0])["token"]
            [event] = saved.events(type="token.").items
        assert (event.type, event.actor, event.subject) == ("token.recovered", "system:operator", "participant:admin")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"admin_token": "short"}, "32 or more"),
        ({"database_url": "mysql://root:hunter2@localhost/db"}, "must be postgresql://"),
        ({"database_url": "postgresql://postgres:hunter2@127.0.0.1:1/db"}, "Connection refused"),
    ],
)
def test_a_server_that_cannot_start_says_why(home, settings, cause):
    said = passdown("serve", "--port", "0", status=1, home=home, **settings)
    assert cause in said
    assert "hunter2" not in said


def test_a_port_that_is_taken_is_refused_before_anything_is_made(lite, tmp_path):
    assert "--port" in passdown("serve", "--port", lite.url.rpartition(":")[2], status=1, home=tmp_path / "new")
    assert "no database" in passdown("admin", "recover", status=1, home=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_server_on_another_database_leaves_the_first_ones_profile_alone(home, tmp_path):
    with ForkedServer(home) as first:
        for _ in range(2):
            with ForkedServer(home, f"sqlite:///{tmp_path / 'other.db'}", admin_token=None):
                pass
        with Client(profile="default") as client:
            assert (client.url, client.whoami().name) == (first.url, "admin")
