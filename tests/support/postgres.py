"""A throwaway PostgreSQL cluster on loopback, and PgBouncer in front of one."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.waiting import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def programs():
    """The folder that holds PostgreSQL's server programs, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Cluster:
    """With `follows`, it is a streaming standby of that cluster."""

    def __init__(self, *, durable=False, follows=None):
        self.folder = Path(tempfile.mkdtemp(prefix="passdown-pg-"))
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
        if self._user:
            os.chown(self.folder, self._user, -1)
        if follows:
            self.run("pg_basebackup", "-D", "data", "-d", follows.url(), "-R", "--checkpoint=fast", "--no-sync")
        else:
            self.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port={self.port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\n")
            settings.write("" if durable else "fsync=off\nautovacuum=off\n")  # Tests of plans choose their statistics.

    def run(self, program, *arguments):
        command = [programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "-D", "data", "-l", "log", "-w", "start")

    def stop(self):
        self.run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def promote(self):
        self.run("pg_ctl", "-D", "data", "-w", "promote")

    def fill_disk(self):
        """Let none of its processes write to a file, until it is started again."""
        postmaster = (self.folder / "data/postmaster.pid").read_text().split()[0]
        for pid in [postmaster, *(pid for (pid,) in self.sql("SELECT pid FROM pg_stat_activity"))]:
            # As their own user, which needs no privilege. Some will have ended meanwhile.
            subprocess.run(["prlimit", f"--pid={pid}", "--fsize=0:"], user=self._user, stderr=subprocess.DEVNULL)

    @property
    def running(self):
        return (self.folder / "data/postmaster.pid").exists()

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, template="template1"):
        name = f"test_{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.running:
            self.stop()
        shutil.rmtree(self.folder)


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def pgbouncer(cluster, url):
    """The URL of the same database through a pool in transaction mode, so small that connections change hands."""
    port, database = free_port(), url.rpartition("/")[2]
    settings = cluster.folder / f"pgbouncer-{port}.ini"
    settings.write_text(
        f"[databases]\n{database} = host=127.0.0.1 port={cluster.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
    )

    def listening():
        assert process.poll() is None, "PgBouncer did not start"
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([pgbouncer_program(), "--quiet", settings], user=cluster._user) as process:
        try:
            until(listening)
            yield f"postgresql://postgres@127.0.0.1:{port}/{database}"
        finally:
            process.kill()
