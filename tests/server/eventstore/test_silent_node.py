"""A node that falls silent while it holds a lock must lose it, wherever in its transaction it stops."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, Text

from passdown.server.eventstore.databases import postgres
from passdown.server.eventstore.databases.base import StorageFault
from passdown.server.eventstore.databases.bulk import write_rows
from passdown.server.eventstore.databases.urls import open_database

PAIR = Table("pair", MetaData(), Column("id", Integer, primary_key=True), Column("word", Text))


@pytest.fixture
def database(cluster):
    with closing(open_database(cluster.new_database())) as opened:
        with opened.writing() as connection:
            connection.exec_driver_sql("CREATE TABLE pair (id integer PRIMARY KEY, word text)")
            write_rows(connection, {PAIR: [(1, ""), (2, "")]}, {})
        yield opened


def test_a_node_that_stops_between_the_rows_of_one_update_loses_the_lock(database, monkeypatch):
    from psycopg.adapt import Dumper

    silent, wake = threading.Event(), threading.Event()

    class Stall(Dumper):
        """The driver stops when it comes to the second row."""

        def dump(self, text):
            if "second" in text:
                silent.set()
                wake.wait()
            return text.encode()

    def stalling():
        with monkeypatch.context() as briefly:
            briefly.setattr(postgres, "LOCK_IDLE", 1)
            with database.writing() as connection:
                briefly.undo()
                connection.connection.driver_connection.adapters.register_dumper(str, Stall)
                connection.exec_driver_sql("SELECT FROM pair FOR UPDATE")
                write_rows(connection, {}, {PAIR: [(1, "first"), (2, "second")]})

    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(stalling)
        try:
            assert silent.wait(30)
            with database.writing() as connection:
                connection.exec_driver_sql("UPDATE pair SET word = 'other'")
        finally:
            wake.set()
        with pytest.raises(StorageFault):
            stalled.result()
