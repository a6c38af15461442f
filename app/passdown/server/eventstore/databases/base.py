"""Transactions on SQLite and PostgreSQL. What differs between the two stands here and in `bulk`."""

import asyncio
import os
import sqlite3
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import filelock
import structlog
from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy import Connection as Connection  # The service passes one around, and never uses it.

from passdown.server.metrics import STORAGE_FAULTS
from passdown_domain.clock import Instant
from passdown_domain.errors import PassdownError, Unavailable
from passdown_domain.limits import limit

T = TypeVar("T")

LOCK_WAIT = limit("lock_wait_max_seconds", 10)
# Shorter than the wait, so that those who queue behind a paused node outlast it.
LOCK_IDLE = limit("lock_idle_max_seconds", 5)
WRITE_SECONDS = limit("write_max_seconds", 20)
POSTGRES_CLOCK = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
_READERS = 4
_LOCK_POLL_SECONDS = 0.002
_PROGRAMMING_FAULTS = (exc.IntegrityError, exc.ProgrammingError, exc.DataError)

log = structlog.get_logger()


class CannotOpen(PassdownError):
    """The database cannot be used, for a reason that its operator must mend."""


class StorageFault(Unavailable):
    """The database failed. `cause` is for the operator, and is not sent to clients."""

    def __init__(self, cause: str, stale_connection: bool = False) -> None:
        super().__init__(
            "The database is unreachable, busy or full. Nothing that was acknowledged is lost. "
            "Retry shortly, with the same idempotency key."
        )
        self.cause = cause
        self.stale_connection = stale_connection


def system_clock() -> Instant:
    return time.time_ns() // 1000


class Database(ABC):
    """A database with its connections, and the threads on which the server uses them."""

    EMBEDDED: ClassVar[bool] = False

    def __init__(self, reader: Engine, writer: Engine, writers: int, clock: Callable[[], Instant] | None):
        self._reader, self._writer, self._clock = reader, writer, clock
        self._read_threads = ThreadPoolExecutor(_READERS, "passdown-read")
        self._write_threads = ThreadPoolExecutor(writers, "passdown-write")
        self._overdue: set[Future[Any]] = set()

    def now(self, connection: Connection, reading: Instant | None = None) -> Instant:
        """The database's clock, of which a statement may just have brought a `reading`."""
        return self._clock() if self._clock else reading or self._own_clock(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one snapshot and cannot write."""
        with _faults(), self._reader.connect() as connection:
            self._begin_reading(connection)
            yield connection
            connection.commit()  # At a rollback, psycopg drops the statements that it has prepared.

    @contextmanager
    def writing(self, *, maintenance: bool = False) -> Iterator[Connection]:
        """A transaction that is durable when the block ends.

        Maintenance runs one at a time across all nodes, and may take as long as it needs.
        """
        with _faults(), self._exclusive(maintenance), self._writer.connect() as connection:
            self._begin_writing(connection, maintenance)
            yield connection
            with _faults(committing=True):
                connection.commit()

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.wrap_future(self._read_threads.submit(copy_context().run, _run, self.reading, work))

    async def write(self, work: Callable[[Connection], T]) -> T:
        """A transaction that hangs, as for a lost standby, is an unknown outcome. It is never cancelled."""
        running = self._write_threads.submit(_run, self.writing, work)
        try:
            async with asyncio.timeout(WRITE_SECONDS):
                return await asyncio.wrap_future(running)
        except TimeoutError:
            self._overdue.add(running)
            running.add_done_callback(self._overdue.discard)
            raise _reported(StorageFault(f"a write has not ended in {WRITE_SECONDS} seconds")) from None

    def takes_writes(self, connection: Connection) -> bool:
        return not self._overdue

    def close(self) -> None:
        self._read_threads.shutdown()
        self._write_threads.shutdown()
        self._reader.dispose()
        self._writer.dispose()

    @contextmanager
    def _exclusive(self, maintenance: bool) -> Iterator[None]:
        yield

    @abstractmethod
    def _own_clock(self, connection: Connection) -> Instant: ...

    @abstractmethod
    def _begin_reading(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_writing(self, connection: Connection, maintenance: bool) -> None: ...


class Sqlite(Database):
    EMBEDDED = True
    _FOR_WRITING = (
        "journal_mode=WAL",
        "synchronous=FULL",
        "fullfsync=ON",
        "recursive_triggers=ON",
        "wal_autocheckpoint=4000",  # Most batches change the same pages again, and a checkpoint copies each once.
        "secure_delete=FAST",  # Debian's default writes zeros to every freed page, which a rebuild then fills again.
    )
    _FOR_BATCHES = ("cache_size=-8000", "temp_store=MEMORY")
    _FOR_MAINTENANCE = ("cache_size=-80000", "temp_store=FILE")  # It may change every page, and drop a whole table.

    def __init__(self, path: Path, clock: Callable[[], Instant] | None) -> None:
        self.path = path
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal files the same mode.
        # Up to version 3.51.2, two connections that write and checkpoint at once can corrupt a WAL database.
        # Checkpoints run inside commits, so one writing connection and this lock between processes rule it out.
        self._lock_path = f"{path.resolve()}.lock"
        reader = self._engine(_READERS, "query_only=ON")
        writer = self._engine(1, *self._FOR_WRITING)
        super().__init__(reader, writer, 1, clock)

    def _engine(self, connections: int, *pragmas: str) -> Engine:
        engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            pool_size=connections,
            max_overflow=0,
            hide_parameters=True,
            connect_args={
                "isolation_level": None,
                "check_same_thread": False,
                "timeout": LOCK_WAIT,
                "cached_statements": 256,
            },
        )

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _record: Any) -> None:
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")

        return engine

    @contextmanager
    def _exclusive(self, maintenance: bool) -> Iterator[None]:
        """`filelock.FileLock` takes the same lock, but needs as long for it as a commit does."""
        give_up = time.monotonic() + LOCK_WAIT
        descriptor = os.open(self._lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            while not filelock.lock_descriptor(descriptor, blocking=False):
                if not maintenance and time.monotonic() > give_up:
                    raise StorageFault(f"another writer has held {self._lock_path} for {LOCK_WAIT} seconds")
                time.sleep(_LOCK_POLL_SECONDS)
            yield
        finally:
            os.close(descriptor)

    def _own_clock(self, connection: Connection) -> Instant:
        return system_clock()

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def _begin_writing(self, connection: Connection, maintenance: bool) -> None:
        if connection.info.get("maintenance") != maintenance:
            for pragma in self._FOR_MAINTENANCE if maintenance else self._FOR_BATCHES:
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            connection.info["maintenance"] = maintenance
        connection.exec_driver_sql("BEGIN IMMEDIATE")


class Postgres(Database):
    _WRITERS = 8
    _TRANSACTIONS_A_PLAN = 64
    _MAINTENANCE_LOCK = int.from_bytes(b"passdown")
    _CONNECTION_DEFAULTS = (("connect_timeout", "5"), ("tcp_user_timeout", "15000"), ("keepalives_idle", "5"))

    def __init__(self, url: URL, clock: Callable[[], Instant] | None) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**dict(self._CONNECTION_DEFAULTS), **url.query})
        try:
            reader, writer = self._engine(url, _READERS), self._engine(url, self._WRITERS)
        except ImportError:
            raise CannotOpen("PostgreSQL needs psycopg: install Passdown with its `postgres` extra.") from None
        for engine in (reader, writer):
            event.listen(engine, "connect", self._allow_preparing)
        super().__init__(reader, writer, self._WRITERS, clock)

    @staticmethod
    def _engine(url: URL, connections: int) -> Engine:
        return create_engine(
            url,
            pool_size=connections,
            max_overflow=0,
            pool_use_lifo=True,
            hide_parameters=True,
            # PgBouncer in transaction mode cannot keep prepared statements, nor settings of a session.
            # The driver sends no BEGIN of its own, so that ours can share a round trip with the settings.
            connect_args={"prepare_threshold": None, "client_encoding": "utf8", "autocommit": True},
        )

    @staticmethod
    def _allow_preparing(driver: Any, _record: Any) -> None:
        """A pool announces a process number of its own making, so the true one shows that there is none between.

        Even then, only a statement that asks for it is prepared.
        """
        if driver.execute("SELECT pg_backend_pid()").fetchone() == (driver.info.backend_pid,):
            driver.prepare_threshold = sys.maxsize

    def _own_clock(self, connection: Connection) -> Instant:
        return int(connection.exec_driver_sql(f"SELECT {POSTGRES_CLOCK}").scalar_one())

    def takes_writes(self, connection: Connection) -> bool:
        query = "SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean"
        return super().takes_writes(connection) and not connection.exec_driver_sql(query).scalar_one()

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        self._renew_plans(connection)

    def _begin_writing(self, connection: Connection, maintenance: bool) -> None:
        wait, idle = (0, 0) if maintenance else (LOCK_WAIT, LOCK_IDLE)
        connection.exec_driver_sql(
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f" SELECT set_config('lock_timeout', '{wait}s', true),"
            f" set_config('idle_in_transaction_session_timeout', '{idle}s', true),"
            " CASE current_setting('synchronous_commit') WHEN 'off'"
            " THEN set_config('synchronous_commit', 'on', true) END"
        )
        self._renew_plans(connection)
        if maintenance:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({self._MAINTENANCE_LOCK})")

    def _renew_plans(self, connection: Connection) -> None:
        """A plan that was made for a small table may read all of it, and must not outlive much growth."""
        if next(connection.info.setdefault("transactions", count(1))) % self._TRANSACTIONS_A_PLAN == 0:
            connection.exec_driver_sql("DISCARD PLANS")


def open_database(url: str, clock: Callable[[], Instant] | None = None, *, create: bool = True) -> Database:
    """Open `sqlite:///PATH` or `postgresql://…`. A given clock stands in for the database's own."""
    try:
        if url.startswith("sqlite:///"):
            path = Path(url.removeprefix("sqlite:///"))
            if not create and not path.exists():
                raise CannotOpen(f"There is no database at {path}. Check PASSDOWN_HOME and PASSDOWN_DATABASE_URL.")
            return Sqlite(path, clock)
        if url.partition(":")[0].partition("+")[0] in ("postgresql", "postgres"):
            return Postgres(make_url(url), clock)
    except OSError as error:
        raise CannotOpen(f"Cannot create {error.filename}: {error.strerror}.") from None
    except (exc.ArgumentError, ValueError):
        pass
    raise CannotOpen("The database URL must be postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH.")


@contextmanager
def _faults(*, committing: bool = False) -> Iterator[None]:
    try:
        yield
    except _PROGRAMMING_FAULTS:
        raise
    except exc.DBAPIError as error:
        raise StorageFault(str(error.orig).strip(), error.connection_invalidated and not committing) from None
    except exc.TimeoutError as error:
        raise StorageFault(str(error)) from None


def _reported(fault: StorageFault) -> StorageFault:
    STORAGE_FAULTS.inc()
    log.error("storage fault", cause=fault.cause)
    return fault


def _run(transaction: Callable[[], AbstractContextManager[Connection]], work: Callable[[Connection], T]) -> T:
    """A pooled connection that died while idle costs a second try. One lost in COMMIT never does."""
    retried = False
    while True:
        try:
            with transaction() as connection:
                return work(connection)
        except (StorageFault, OSError) as error:
            fault = error if isinstance(error, StorageFault) else StorageFault(str(error))
            if retried or not fault.stale_connection:
                raise _reported(fault) from None
            retried = True
