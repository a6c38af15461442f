"""Transactions, the threads that run them, and their faults."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, TypeVar

import structlog
from sqlalchemy import Connection as Connection  # Features pass one around, and never use it.
from sqlalchemy import Engine, exc

from passdown.server.metrics import STORAGE_FAULTS
from passdown_domain.clock import Instant
from passdown_domain.errors import PassdownError, Unavailable
from passdown_domain.limits import limit

T = TypeVar("T")

LOCK_WAIT = limit("lock_wait_max_seconds", 10)
WRITE_SECONDS = limit("write_max_seconds", 20)

# Each kind of read has threads of its own, so that readiness and a holder's writes never queue behind searches.
Reads: TypeAlias = Literal["searches", "by_key", "upkeep", "webhooks"]
_READ_THREADS: dict[Reads, int] = {"searches": 4, "by_key": 3, "upkeep": 2, "webhooks": 1}
READERS = sum(_READ_THREADS.values())

_PROGRAMMING_FAULTS = (exc.IntegrityError, exc.ProgrammingError, exc.DataError)
_REFUSED_FORMAT = "another release of Passdown has upgraded the database"  # The message of the triggers.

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


class OutdatedNode(Unavailable):
    """A later release has upgraded the database, so this node must not write to it."""

    def __init__(self) -> None:
        super().__init__(
            "A later release of Passdown has upgraded the database, so this node takes no writes. Nothing was done. "
            "Retry on an upgraded node."
        )


def system_clock() -> Instant:
    return time.time_ns() // 1000


class Channel(Protocol):
    """Messages between the nodes of one database. Any may be lost, and a broken channel raises `OSError`."""

    async def send(self, message: str) -> None: ...

    def heard(self) -> AsyncIterator[str]:
        """The messages of the other nodes."""

    async def aclose(self) -> None: ...


class Database(ABC):
    """A database with its connections, and the threads on which the server uses them."""

    EMBEDDED: ClassVar[bool] = False
    format = ""  # What this process declares that it writes. The event store sets it.

    def __init__(self, reader: Engine, writer: Engine, writers: int, clock: Callable[[], Instant] | None):
        self._reader, self._writer, self._clock = reader, writer, clock
        self._read_threads = {kind: ThreadPoolExecutor(n, f"passdown-{kind}") for kind, n in _READ_THREADS.items()}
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

    async def read(self, work: Callable[[Connection], T], kind: Reads = "upkeep") -> T:
        return await asyncio.wrap_future(self._read_threads[kind].submit(copy_context().run, _run, self.reading, work))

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
        for threads in (*self._read_threads.values(), self._write_threads):
            threads.shutdown()
        self._reader.dispose()
        self._writer.dispose()

    async def open_channel(self) -> Channel | None:
        """A way to send hints to the other nodes and to hear theirs, if this database has one."""
        return None

    @contextmanager
    def _exclusive(self, maintenance: bool) -> Iterator[None]:
        yield

    @abstractmethod
    def exclude_others(self, connection: Connection) -> None:
        """Wait for the transactions under way, and hold up new ones until this one ends, so that tables can change."""

    @abstractmethod
    def _own_clock(self, connection: Connection) -> Instant: ...

    @abstractmethod
    def _begin_reading(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_writing(self, connection: Connection, maintenance: bool) -> None: ...


@contextmanager
def _faults(*, committing: bool = False) -> Iterator[None]:
    try:
        yield
    except exc.DBAPIError as error:
        if str(error.orig).startswith(_REFUSED_FORMAT):
            raise OutdatedNode from None
        if isinstance(error, _PROGRAMMING_FAULTS):
            raise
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
