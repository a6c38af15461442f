"""PostgreSQL: any number of nodes, directly or through PgBouncer in transaction mode."""

import sys
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from sqlalchemy import URL, Connection, Dialect, Engine, create_engine, event

from passdown.server.eventstore.databases.base import LOCK_WAIT, READERS, CannotOpen, Channel, Database
from passdown_domain.clock import Instant
from passdown_domain.limits import limit

# Shorter than the wait, so that those who queue behind a paused node outlast it.
LOCK_IDLE = limit("lock_idle_max_seconds", 5)
POSTGRES_CLOCK = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"

# Each end drops a connection on which the other has been silent for as long, also where a firewall loses the packets.
# These are libpq's options, each with its value and with the server's setting for the same.
_SILENCE = {
    "tcp_user_timeout": (f"{LOCK_IDLE * 1000}", "tcp_user_timeout"),
    "keepalives_idle": ("2", "tcp_keepalives_idle"),
    "keepalives_interval": ("1", "tcp_keepalives_interval"),
    "keepalives_count": ("3", "tcp_keepalives_count"),
}
_CONNECTION_DEFAULTS = {"connect_timeout": "5"} | {option: value for option, (value, _) in _SILENCE.items()}
_WATCH_THE_NODE = "SELECT " + ", ".join(
    f"set_config('{setting}', %({option})s, false)" for option, (_, setting) in _SILENCE.items()
)


class _Connector:
    """After a failure to connect, further tries fail at once for a fifth of the time that it took.

    Otherwise each queued request would wait out a timeout of its own, and the queue would grow without end.
    """

    def __init__(self) -> None:
        self._failure, self._resting_until = "", 0.0

    def connect(self, dialect: Dialect, _record: Any, arguments: list[Any], options: dict[str, Any]) -> Any:
        began, unreachable = time.monotonic(), dialect.loaded_dbapi.OperationalError
        if began < self._resting_until:
            raise unreachable(self._failure)
        try:
            return dialect.connect(*arguments, **options)
        except unreachable as error:
            ended = time.monotonic()
            self._failure, self._resting_until = str(error), ended + (ended - began) / 5
            raise


class Postgres(Database):
    _WRITERS = 8
    _TRANSACTIONS_A_PLAN = 64
    _MAINTENANCE_LOCK = int.from_bytes(b"passdown")

    def __init__(self, url: URL, clock: Callable[[], Instant] | None) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **url.query})
        try:
            reader, writer = self._engine(url, READERS), self._engine(url, self._WRITERS)
        except ImportError:
            raise CannotOpen("PostgreSQL needs psycopg: install Passdown with its `postgres` extra.") from None
        self._options, connector = dict(url.query), _Connector()
        for engine in (reader, writer):
            event.listen(engine, "do_connect", connector.connect)
            event.listen(engine, "connect", self._set_up_session)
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

    def _set_up_session(self, driver: Any, _record: Any) -> None:
        """PgBouncer reports a fake backend PID, which is how we detect it, and then set and prepare nothing.

        Without it, only a statement that asks for it is prepared.
        """
        if driver.execute("SELECT pg_backend_pid()").fetchone() == (driver.info.backend_pid,):
            driver.prepare_threshold = sys.maxsize
            driver.execute(_WATCH_THE_NODE, self._options)

    async def open_channel(self) -> Channel | None:
        from passdown.server.eventstore.databases.notify import open_channel

        _, parameters = self._reader.dialect.create_connect_args(self._reader.url)
        return await open_channel(dict(parameters), _WATCH_THE_NODE)

    def exclude_others(self, connection: Connection) -> None:
        # Every transaction reads a head row before any other table of its workspace, so this cannot deadlock.
        connection.exec_driver_sql("LOCK TABLE heads IN ACCESS EXCLUSIVE MODE")

    def _own_clock(self, connection: Connection) -> Instant:
        return int(connection.exec_driver_sql(f"SELECT {POSTGRES_CLOCK}").scalar_one())

    def takes_writes(self, connection: Connection) -> bool:
        query = "SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean"
        return super().takes_writes(connection) and not connection.exec_driver_sql(query).scalar_one()

    def _begin_reading(self, connection: Connection) -> None:
        # Every page has an index with its order. A planner that may sort in steps sometimes takes a shorter one.
        connection.exec_driver_sql(
            "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL enable_incremental_sort = off"
        )
        self._renew_plans(connection)

    def _begin_writing(self, connection: Connection, maintenance: bool) -> None:
        wait, idle = (0, 0) if maintenance else (LOCK_WAIT, LOCK_IDLE)
        connection.exec_driver_sql(
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f" SELECT set_config('lock_timeout', '{wait}s', true),"
            f" set_config('idle_in_transaction_session_timeout', '{idle}s', true),"
            f" set_config('passdown.format', '{self.format}', true),"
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
