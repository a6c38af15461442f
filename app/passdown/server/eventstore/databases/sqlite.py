"""SQLite: one writing connection, inside a lock file."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from sqlalchemy import URL, Connection, Engine, create_engine, event

from passdown.server.eventstore.databases.base import (
    LOCK_WAIT,
    READERS,
    Database,
    StorageFault,
    system_clock,
)
from passdown_domain.clock import Instant

_LOCK_POLL_SECONDS = 0.002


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
        reader = self._engine(READERS, "query_only=ON")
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
            },
        )

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _record: Any) -> None:
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")
            connection.create_function("passdown_format", 0, lambda: self.format)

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

    def exclude_others(self, connection: Connection) -> None:
        """Writers are excluded already, and readers keep their snapshot."""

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
