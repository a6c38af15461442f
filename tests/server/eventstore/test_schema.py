from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine, exc, inspect

from passdown.server.app import open_store
from passdown.server.eventstore.databases.base import CannotOpen
from passdown.server.eventstore.databases.urls import open_database
from passdown.server.eventstore.tables import metadata
from passdown.server.features.identity.operator import prepare


@pytest.fixture
def store(database_url):
    with closing(open_store(database_url)) as opened:
        prepare(opened, None)
        yield opened


@pytest.fixture
def database(store):
    return store.database


def test_a_new_database_has_exactly_the_tables_that_the_code_declares(database):
    with database.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        # Alembic compares neither primary keys nor the conditions of indexes.
        made, condition = inspect(connection), f"{connection.dialect.name}_where"
        for table in metadata.sorted_tables:
            assert made.get_pk_constraint(table.name)["constrained_columns"] == table.primary_key.columns.keys()
            partial = {
                each["name"] for each in made.get_indexes(table.name) if condition in each.get("dialect_options", {})
            }
            assert partial == {each.name for each in table.indexes if each.dialect_kwargs.get(condition) is not None}


@pytest.mark.parametrize("table", ["events", "contents"])
def test_append_only_holds_against_any_connection(database, database_url, table):
    statements = [f"UPDATE {table} SET seq = seq + 100", f"DELETE FROM {table}"]
    if database_url.startswith("sqlite"):
        statements += [f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}"]
    else:
        statements += [
            f"TRUNCATE {table}",
            f"INSERT INTO {table} SELECT * FROM {table} ON CONFLICT (workspace, seq) DO UPDATE SET seq = 0",
        ]
    stranger = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    for statement in statements:
        with pytest.raises(exc.DBAPIError, match="append-only"), stranger.begin() as connection:
            connection.exec_driver_sql(statement)
    stranger.dispose()


def test_a_database_from_a_later_release_is_refused_and_left_alone(database, store):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotOpen, match="schema 9999, which is newer"):
        prepare(store, None)


def test_only_the_first_start_makes_a_workspace(store):
    assert prepare(store, "x" * 40) is None


def test_every_commit_is_synced(database, database_url):
    with database.writing() as connection:
        if database_url.startswith("sqlite"):
            settings = [
                connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")
            ]
            assert settings == ["wal", 2]
        else:
            assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


def test_a_postgres_database_that_does_not_sync_commits_is_overruled(cluster):
    url = cluster.new_database()
    cluster.sql(f"ALTER DATABASE {url.rpartition('/')[2]} SET synchronous_commit = off")
    with closing(open_database(url)) as database, database.writing() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


def test_maintenance_on_sqlite_keeps_its_temporary_data_out_of_memory(tmp_path):
    with closing(open_database(f"sqlite:///{tmp_path / 'passdown.db'}")) as database:
        in_memory = []
        for maintenance in (False, True, False):
            with database.writing(maintenance=maintenance) as connection:
                in_memory.append(connection.exec_driver_sql("PRAGMA temp_store").scalar() == 2)
    assert in_memory == [True, False, True]
