"""What is under test: two server processes on one database, each reached through a proxy."""

import fcntl
import os
import signal
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.faults import planted
from tests.faults.network import Network
from tests.faults.proxy import Proxy
from tests.support.postgres import Cluster
from tests.support.servers import ADMIN_TOKEN, ServerProcess, clean_environment

PATIENCE = 120  # Seconds. Only what is stuck takes this long, however busy the machine.

_NODES = ("node-a", "node-b")
_WAL_WRITE_LOCK = 120  # The byte of the -shm file that SQLite locks for a write transaction.
_FLOCK = struct.Struct("hhqqi4x")


def libfaketime():
    return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


class Node(ServerProcess):
    def __init__(self, name, home, database_url, plants):
        prefix = planted.prefix(plants)
        super().__init__(home, database_url, prefix=prefix, log_level="warning", webhook_allow="127.0.0.1/32")
        self.name, self.proxy, self.process, self.skew = name, Proxy(), None, 0
        self.log = home.with_name(f"{name}.log")

    def start(self):
        self.port = 0  # Something else may have taken the last one.
        super().start()
        self.proxy.target = self.port

    def kill(self):
        self.proxy.target = None
        if self.process:
            super().kill()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def set_clock(self, skew):
        """From its next start, every wall clock in the process is wrong by so many seconds."""
        self.skew = skew
        self.environment |= {
            "LD_PRELOAD": str(libfaketime()),
            "FAKETIME": f"{skew:+}",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }


class Site(ExitStack):
    def __init__(self, folder, plants=()):
        super().__init__()
        self.home, self._plants = folder / "home", plants

    def start(self):
        self.nodes = [Node(name, self.home, self.url_for(name), self._plants) for name in _NODES]
        for node in self.nodes:
            self.enter_context(node.proxy)
            self.callback(node.kill)
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
        self.admin = self.enter_context(httpx.Client(headers=headers, verify=False, timeout=PATIENCE))
        with ThreadPoolExecutor() as pool:
            list(pool.map(Node.start, self.nodes))

    def command(self, *arguments):
        """Run one of the operator's commands on the database, with no fault planted and a true clock."""
        environment = clean_environment(home=self.home, database_url=self.url_for("operator"))
        command = [sys.executable, "-m", "passdown", *arguments, "--json"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=5 * PATIENCE)


class SqliteSite(Site):
    TITLE = "SQLite"

    def url_for(self, name):
        return f"sqlite:///{self.home / 'passdown.db'}"

    def holds_lock(self, node):
        with (self.home / "passdown.db-shm").open("rb") as index:
            question = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, _WAL_WRITE_LOCK, 1, 0)
            kind, *_, pid = _FLOCK.unpack(fcntl.fcntl(index, fcntl.F_GETLK, question))
        return kind == fcntl.F_WRLCK and pid == node.process.pid


class _OnPostgres(Site):
    TITLE = "PostgreSQL"

    def holds_lock(self, node):
        """Whether its transaction has locked the head row, and the database is waiting to hear from it."""
        return bool(
            self.primary.sql(
                "SELECT pid FROM heads JOIN pg_stat_activity ON heads.xmax = backend_xid"
                f" WHERE application_name = '{node.name}' AND wait_event = 'ClientRead'"
            )
        )


class PostgresSite(_OnPostgres):
    """The nodes reach the primary through a proxy too, which also stands for the address that moves in a failover."""

    def start(self):
        self.clusters = self.enter_context(ExitStack())
        self.primary = self.clusters.enter_context(Cluster(durable=True))
        self.proxy = self.enter_context(Proxy(self.primary.port))
        super().start()

    def url_for(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.proxy.port}/postgres?application_name={name}"


class FarCluster(Cluster):
    """A cluster on the far side of a network. `sql` reaches it as the operator."""

    def __init__(self, network):
        self._network = network
        super().__init__(durable=True)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses='{','.join(network.addresses.values())}'\n")
        (self.folder / "data/pg_hba.conf").write_text(f"host all all {network.SUBNET} trust\n")

    def start(self):
        with self._network.far.entered():
            super().start()

    def url(self, database="postgres", name="operator"):
        return f"postgresql://postgres@{self._network.addresses[name]}:{self.port}/{database}?application_name={name}"

    def queries_of(self, name):
        """The last statement of each connection that it believes `name` to have."""
        return [query for (query,) in self.sql(f"SELECT query FROM pg_stat_activity WHERE application_name = '{name}'")]


class PartitionedSite(_OnPostgres):
    """PostgreSQL has a network namespace, and all else another. No proxy answers for either end of the cable."""

    def start(self):
        self.network = self.enter_context(Network("operator", *_NODES))
        self.enter_context(self.network.near.entered())
        self.primary = self.enter_context(FarCluster(self.network))
        super().start()

    def url_for(self, name):
        return self.primary.url(name=name)


SITES = {"postgres": PostgresSite, "partitioned": PartitionedSite, "sqlite": SqliteSite}
