"""A feature is one folder and one line of wiring. Here one is added to a copy of the source, which is then served."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from passdown import Client
from passdown.client.transport import operation
from passdown.errors import Unavailable
from passdown.server.app import open_store
from tests.support.servers import ADMIN_TOKEN, App, ServerProcess
from tests.support.shared import ROOT
from tests.support.texts import HANDOFF

# Appended to the projection, it stops a replay after rows have been written, until the process is killed.
STALL = """
@PROJECTION.on(Event)
def _stall(uow, event, stamp):
    if event.TYPE == "thread.posted":
        uow.flush()
        print("replaying", flush=True)
        input()
"""


class ClientWithBookmarks(Client):
    @operation
    def bookmark(self, thread):
        return self._write(f"/api/threads/{thread.id}/bookmark", dict)


@pytest.fixture
def source(tmp_path):
    server = shutil.copytree(ROOT / "app/passdown", tmp_path / "source/passdown") / "server"
    shutil.copytree(Path(__file__).with_name("example") / "bookmarks", server / "features/bookmarks")
    wiring = server / "app.py"
    wiring.write_text(wiring.read_text().replace('    "identity",\n', '    "identity",\n    "bookmarks",\n'))
    return tmp_path / "source"


def test_a_new_feature_sees_the_whole_log_and_a_kill_during_its_replay_loses_nothing(source, database_url, home):
    later = ServerProcess(home, database_url)
    later.environment["PYTHONPATH"] = str(source)
    projection = source / "passdown/server/features/bookmarks/projection.py"
    plain = projection.read_text()
    with App(database_url) as earlier:
        admin = earlier.admin
        lease, thread = admin.claim("name:deploy"), admin.post(HANDOFF)

        projection.write_text(plain + STALL)
        command, pipe = [sys.executable, "-m", "passdown", "serve", "--port", "0"], subprocess.PIPE
        with subprocess.Popen(command, env=later.environment, stdin=pipe, stdout=pipe, text=True) as killed:
            try:
                assert killed.stdout.readline() == "replaying\n"
            finally:
                killed.kill()
        with closing(open_store(database_url)) as store, store.database.reading() as connection:
            assert store.is_current(connection)
        assert admin.renew(lease).active

        projection.write_text(plain)
        with later, ClientWithBookmarks(later.url, ADMIN_TOKEN) as client:
            assert client.bookmark(thread) == {"name": "admin", "events": 4, "threads": [thread.id]}
            assert client.events(type="bookmark.").items[0].data == {"thread_id": thread.id}
            assert client.renew(lease).active
            assert httpx.post(f"{later.url}/api/threads/{thread.id}/bookmark").status_code == 401
            assert "bookmarks_add" in httpx.get(f"{later.url}/schema", timeout=60).text
            with pytest.raises(Unavailable, match="later release"):
                admin.renew(lease)
            assert "bookmark.added" in [event.type for event in earlier.events()]
    verify = [sys.executable, "-m", "passdown", "verify", "--database"]
    subprocess.run(verify, env=later.environment, check=True, stdout=subprocess.DEVNULL)
