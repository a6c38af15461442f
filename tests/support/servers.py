"""Real servers for tests: one on a thread with a clock that the test moves, and one as a process of its own."""

import asyncio
import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import httpx
import structlog

from passdown import Client
from passdown.server.app import FEATURES, create_app, open_store
from passdown.server.features.identity.operator import prepare
from passdown.server.features.proofs.signing_keys import install
from passdown.server.http.server import Server, listen
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown.signing import KeyFile
from passdown_domain.clock import seconds, to_datetime, to_instant
from tests.support.contract import check_response
from tests.support.forks import fork

ADMIN_TOKEN = "the-token-of-the-first-admin-in-tests"
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)

# A server on a thread would write its log into the output of the commands under test, or of a benchmark.
structlog.configure(logger_factory=structlog.ReturnLoggerFactory())

# Where a server on a thread keeps its signing key, unless its test names a home.
_SERVERS_HOME = tempfile.mkdtemp(prefix="passdown-home-")
atexit.register(shutil.rmtree, _SERVERS_HOME, ignore_errors=True)

# The applications of servers that have stopped. Their routes are slow to build, and all their state is in the node.
_idle = []


def migrate(database_url):
    """Give a database its tables, and no workspace."""
    with closing(open_store(database_url)) as store, store.upgraded():
        pass


@cache
def _migrated_file():
    path = Path(_SERVERS_HOME, "migrated.db")
    migrate(f"sqlite:///{path}")
    return path


def _spare_the_migrations(database_url):
    """A new SQLite database starts as a copy of a migrated one."""
    path = Path(database_url.removeprefix("sqlite:///"))
    if database_url.startswith("sqlite") and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(_migrated_file(), path)


class Clock:
    """The database's clock. It stands still until it is moved, forward or back."""

    def __init__(self):
        self.instant = to_instant(NOON)

    def __call__(self):
        return self.instant

    def move(self, by_seconds):
        self.instant += seconds(by_seconds)

    @property
    def now(self):
        return to_datetime(self.instant)


class Clients:
    """Clients of a server at `url`, which are closed with it. Each holds its answers against the OpenAPI document."""

    def __init__(self):
        self._closing = ExitStack()
        self.tokens = {"admin": ADMIN_TOKEN}

    def client(self, token):
        client = self._closing.enter_context(Client(self.url, token, retry_seconds=0))
        client._http.event_hooks["response"].append(check_response)
        return client

    @property
    def admin(self):
        return self.join("admin")

    def join(self, name, role="member"):
        """A client of the participant, who is added if need be."""
        if name not in self.tokens:
            self.tokens[name] = self.admin.add_participant(name, role).token
        return self.client(self.tokens[name])

    def http(self, name="admin", role="member", *, token=None):
        """A plain HTTP client with the participant's token, or another."""
        if token is None:
            self.join(name, role)
        headers = {"Authorization": f"Bearer {token or self.tokens[name]}"}
        hooks = {"response": [check_response]}
        http = httpx.Client(base_url=self.url, headers=headers, verify=False, timeout=60, event_hooks=hooks)
        return self._closing.enter_context(http)

    def events(self, **query):
        admin = self.admin
        return list(admin.each(admin.events, limit=1000, **query))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._closing.close()
        self.stop()


class App(Clients):
    """A server on a thread. It sweeps only when asked to, since nothing may depend on that."""

    def __init__(self, database_url, clock=None, environment=None):
        super().__init__()
        self.database_url, self.clock, self.environment = database_url, clock, environment or {}

    def start(self):
        _spare_the_migrations(self.database_url)
        self.store = open_store(self.database_url, self.clock)
        prepare(self.store, ADMIN_TOKEN)
        settings = Settings.from_environment({"PASSDOWN_HOME": _SERVERS_HOME, **self.environment})
        install(self.store, KeyFile(settings.signing_key_file))
        self.database, self.node = self.store.database, Node(self.store, settings, FEATURES)
        self.application = _idle.pop() if _idle else create_app(self.store, settings, sweeping=False)
        self.application.state.node = self.node
        listener, ready = listen("127.0.0.1", 0), threading.Event()
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"

        def started():
            self._loop = asyncio.get_running_loop()
            ready.set()

        self._server = Server(self.application, started)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        assert ready.wait(60), "the server did not start"

    def stop(self):
        self._server.should_exit = True
        if self._thread.is_alive():
            self._thread.join()
            _idle.append(self.application)
        self.database.close()

    def run(self, coroutine):
        """Run a coroutine on the server's event loop."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    def sweep(self):
        self.run(self.node.sweeper.sweep())


def clean_environment(**settings):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PASSDOWN_")}
    return kept | {f"PASSDOWN_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


class ServerProcess(Clients):
    """`passdown serve`. It keeps its port when it is started again."""

    def __init__(self, home, database_url=None, *, prefix=(), arguments=(), **settings):
        super().__init__()
        self.home, self.port, self._prefix, self._arguments = home, 0, prefix, arguments
        self.environment = clean_environment(
            home=home, database_url=database_url, **{"admin_token": ADMIN_TOKEN, **settings}
        )
        self.log = home.with_name(f"{home.name}-{id(self)}.log")

    def start(self):
        with self._launch(["serve", "--json", "--port", str(self.port), *self._arguments]) as output:
            started = json.loads(output.readline() or "{}")
        assert "url" in started, (started, self.wait(), self.log.read_text())
        self.url = started["url"]
        self.port = int(self.url.rpartition(":")[2])

    def _launch(self, arguments):
        command = [*self._prefix, sys.executable, "-m", "passdown", *arguments]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, stderr=log)
        return self.process.stdout

    def wait(self, seconds=None):
        """Its exit status, once it has ended."""
        return self.process.wait(seconds)

    def kill(self):
        self.process.kill()
        self.wait()

    def stop(self):
        self.process.terminate()
        self.wait(30)


class ForkedServer(ServerProcess):
    """The same for a fraction of the cost, where neither the interpreter's start nor its exit is the subject."""

    def _launch(self, arguments):
        assert not self._prefix, "a fork cannot run under another program"
        self.process, output = fork(arguments, self.environment, self.log)
        return output

    def wait(self, seconds=None):
        self.process.join(seconds)
        assert self.process.exitcode is not None, "the server did not end"
        return self.process.exitcode
