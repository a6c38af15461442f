"""Rows come back as they were stored, however many go together and whatever they hold."""

from contextlib import closing

import pytest
from sqlalchemy.exc import IntegrityError

from passdown.server.eventstore.databases.base import StorageFault
from passdown.server.eventstore.databases.bulk import read_rows, write_rows
from passdown.server.eventstore.databases.schema import migrate
from passdown.server.eventstore.databases.urls import open_database
from passdown.server.features.identity.projection import APPEARANCES
from passdown.server.runtime.answers import ANSWERS
from tests.support.postgres import pgbouncer, pgbouncer_program

AWKWARD = ["'; DROP TABLE answers; -- %s \\", "\\' é 字 😀 $1 %(x)s ?", '"]\n\t\\u0041', "null", "12", " "]
BYTES = bytes(range(256))


@pytest.fixture
def database(database_url):
    with closing(open_database(database_url)) as opened:
        with opened.writing(maintenance=True) as connection:
            migrate(connection)
        yield opened


def stored(database, keys, workspace="ws"):
    with database.reading() as connection:
        return sorted(map(tuple, read_rows(connection, workspace, keys)))


@pytest.mark.parametrize("count", [1, 6, 64, 65, 67, 257, 1000])
def test_values_stay_values_when_rows_are_added_and_replaced(database, count):
    keys = [*AWKWARD, *map(str, range(100, 1100))][:count]
    for since, parts in ((1, lambda rows: (rows, {})), (2**62 + 1, lambda rows: ({}, rows))):
        with database.writing() as connection:
            write_rows(connection, *parts({APPEARANCES.table: [("ws", key, since, BYTES) for key in keys]}))
        assert stored(database, {APPEARANCES.table: keys}) == sorted((0, key, since, BYTES) for key in keys)


def test_one_read_keeps_tables_and_workspaces_apart(database):
    new = {APPEARANCES.table: [("ws", "a", 1, b"1"), ("other", "b", 2, b"2")], ANSWERS.table: [("ws", "b", 3, 0, b"")]}
    with database.writing() as connection:
        write_rows(connection, new, {})
    assert stored(database, {ANSWERS.table: "ab", APPEARANCES.table: "ab"}) == [(0, "b", 3, b""), (1, "a", 1, b"1")]


def test_a_new_row_never_replaces_one(database):
    with database.writing() as connection:
        write_rows(connection, {APPEARANCES.table: [("ws", "a", 1, b"first")]}, {})
    with pytest.raises(IntegrityError), database.writing() as connection:
        write_rows(connection, {APPEARANCES.table: [("ws", "b", 2, b""), ("ws", "a", 2, b"second")]}, {})
    assert stored(database, {APPEARANCES.table: "ab"}) == [(0, "a", 1, b"first")]


def test_a_connection_that_is_lost_is_a_storage_fault_and_is_replaced(cluster):
    url = cluster.new_database()
    with closing(open_database(url)) as database:
        with database.writing(maintenance=True) as connection:
            migrate(connection)

        def read_after_losing_the_connection():
            with database.writing() as connection:
                pid = connection.connection.driver_connection.info.backend_pid
                cluster.sql(f"SELECT pg_terminate_backend({pid}, 10000)")
                read_rows(connection, "ws", {ANSWERS.table: ["a"]})

        with pytest.raises(StorageFault) as fault:
            read_after_losing_the_connection()
        assert fault.value.stale_connection
        with database.writing() as connection:
            assert read_rows(connection, "ws", {ANSWERS.table: ["a"]}) == []


def prepared_after_a_read(url):
    with closing(open_database(url)) as database, database.writing() as connection:
        migrate(connection)
        read_rows(connection, "ws", {ANSWERS.table: ["a"]})
        return connection.exec_driver_sql("SELECT count(*) FROM pg_prepared_statements").scalar_one()


def test_statements_are_prepared_on_a_direct_connection(cluster):
    assert prepared_after_a_read(cluster.new_database()) == 1


def test_a_reader_keeps_its_prepared_statements_from_one_snapshot_to_the_next(cluster):
    with closing(open_database(cluster.new_database())) as database:
        with database.writing() as connection:
            migrate(connection)
        for _ in range(3):
            with database.reading() as connection:
                read_rows(connection, "ws", {ANSWERS.table: ["a"]})
                runs = connection.exec_driver_sql("SELECT generic_plans + custom_plans FROM pg_prepared_statements")
                counted = runs.scalars().all()
        assert counted == [3]


@pytest.mark.skipif(not pgbouncer_program(), reason="PgBouncer is not installed")
def test_no_statement_is_prepared_through_a_pool(cluster):
    with pgbouncer(cluster, cluster.new_database()) as url:
        assert prepared_after_a_read(url) == 0
