"""Whatever keeps a server from starting is told in one line, with what to do about it."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from passdown.server.app import open_store
from passdown.server.eventstore.databases.urls import open_database
from passdown.server.features.identity.operator import prepare
from tests.support.operating import Site
from tests.support.postgres import free_port
from tests.support.servers import clean_environment


@pytest.fixture(autouse=True)
def logging_left_alone(monkeypatch):
    """`serve` would otherwise send this process's later logs to a stream that is closed."""
    monkeypatch.setattr("passdown.server.http.telemetry.log_to_stderr", lambda _: None)


def refusal(url, home, *arguments):
    site = Site(url, home)
    [line] = site.run(*(arguments or ("serve", "--port", 0)), status=1).output.splitlines()
    assert "idempotency" not in line
    assert "hunter2" not in line
    return line


def run_sql(url, *statements):
    with closing(open_database(url)) as database, database.writing() as connection:
        return [connection.exec_driver_sql(each) for each in statements][-1].rowcount


@pytest.fixture(scope="module")
def empty(cluster):
    url = cluster.new_database()
    cluster.sql("CREATE ROLE weak LOGIN; CREATE ROLE wary LOGIN PASSWORD 'right'")
    cluster.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    rules = cluster.folder / "data/pg_hba.conf"
    rules.write_text("host all wary 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    cluster.sql("SELECT pg_reload_conf()")
    return url.rpartition("/")[2]


@pytest.mark.parametrize(
    ("url", "cause", "remedy"),
    [
        ("weak@{host}/{name}", "permission denied", "GRANT"),
        ("postgres@{host}/{name}?pgbouncer=true", '"pgbouncer"', "Remove that option"),
        ("postgres@{host}/{name}?connect_timeout=soon", "connect_timeout", "Correct that value"),
        ("postgres@{host}/{name}?sslmode=always", "sslmode", "Correct that value"),
        ("postgres@{host}/{name}?sslmode=require", "does not support SSL", "`sslmode`"),
        ("postgres@{host}/{name}?options=-cdefault_transaction_read_only%3Don", "read-only", "primary"),
        ("postgres@{host}/{name}?options=-csearch_path%3Dnone", "no schema", "GRANT"),
        ("postgres@{host}/absent", '"absent" does not exist', "createdb"),
        ("postgres@{host}/latin", "LATIN1", "UTF8"),
        ("wary:hunter2@{host}/{name}", "authentication failed", "the password"),
        ("wary:hunter2@{host},{down}/{name}", "authentication failed", "the password"),
        ("wary:a@hunter2@{host}/{name}", "@ in the password", "%40"),
        ("postgres:hunter2@{down}/{name}", "Connection refused", "is running"),
    ],
)
def test_postgres_cannot_be_used(cluster, empty, home, url, cause, remedy):
    url = url.format(host=f"127.0.0.1:{cluster.port}", down=f"127.0.0.1:{free_port()}", name=empty)
    line = refusal(f"postgresql://{url}", home)
    assert (cause in line, remedy in line) == (True, True), line


def test_the_driver_is_not_installed(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "`postgres` extra" in refusal(f"postgresql://127.0.0.1:{free_port()}/none", home)


@pytest.mark.parametrize("hosts", ["127.0.0.1:{down},127.0.0.1:{up}", "[::1]:{down},{me}", "%2F{folder},{me}"])
def test_of_several_hosts_the_one_that_answers_is_used(cluster, tmp_path, hosts):
    folder = str(tmp_path)[1:].replace("/", "%2F")
    hosts = hosts.format(down=free_port(), up=cluster.port, folder=folder, me=f"127.0.0.1:{cluster.port}")
    with closing(open_database(f"postgresql://postgres:a,b@{hosts}/postgres")) as found, found.reading() as connection:
        assert connection.exec_driver_sql("SELECT inet_server_port()").scalar() == cluster.port


@pytest.mark.parametrize("revisions", ["('ab12cd34')", "('0003')", "('a'), ('b')"])
def test_the_database_was_migrated_by_another_application(database_url, home, tmp_path, revisions):
    table = "alembic_version"
    run_sql(database_url, f"CREATE TABLE {table} (version_num text)", f"INSERT INTO {table} VALUES {revisions}")
    for command in ((), ("backup", tmp_path / "backup"), ("restore", __file__, "--replace")):
        assert "another application's" in refusal(database_url, home, *command)


@pytest.mark.parametrize("upgrading", [False, True])
def test_a_neighbours_table_is_never_dropped_for_a_projection(database_url, home, upgrading):
    if upgrading:
        with closing(open_store(database_url)) as store:
            prepare(store, None)
        run_sql(database_url, "DROP TABLE tasks", "DELETE FROM projection_versions WHERE name = 'tasks'")
    run_sql(database_url, "CREATE TABLE tasks (title text)", "INSERT INTO tasks VALUES ('theirs')")
    assert "another application's" in refusal(database_url, home)
    assert run_sql(database_url, "UPDATE tasks SET title = title") == 1


@pytest.mark.parametrize(
    ("path", "remedy"),
    [("notes.txt", "move it aside"), (".", "must be a file"), ("notes.txt/passdown.db", "Set PASSDOWN_HOME")],
)
def test_the_path_is_not_a_sqlite_database(home, tmp_path, path, remedy):
    (tmp_path / "notes.txt").write_text("Not a database. " * 100)
    line = refusal(f"sqlite:///{tmp_path / path}", home)
    assert (str(tmp_path) in line, remedy in line) == (True, True), line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("database_url", "sqlite:///:memory:"),
        ("database_url", "postgresql://127.0.0.1:port/passdown"),
        ("home", "~nobody-has-this-name/data"),
        ("signing_key_file", "~nobody-has-this-name/key.pem"),
        ("public_url", "http://[::1"),
        ("public_url", "ftp://passdown.example.org"),
        ("rate_limit", "fast"),
    ],
)
def test_a_setting_is_wrong(home, tmp_path, name, value):
    site = Site(f"sqlite:///{tmp_path / 'passdown.db'}", home)
    site.settings[f"PASSDOWN_{name.upper()}"] = value
    [line] = site.run("serve", "--port", 0, status=1).output.splitlines()
    assert f"PASSDOWN_{name.upper()}" in line


def test_the_host_is_no_name(home):
    assert "--host" in refusal("", home, "serve", "--host", "a..b")


def test_a_backup_of_a_read_only_home_names_the_cause(home, tmp_path):
    home.mkdir()
    with closing(sqlite3.connect(home / "passdown.db")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE heads (id)")
    home.chmod(0o500)
    as_anyone = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*as_anyone, sys.executable, "-m", "passdown", "backup", tmp_path / "backup"]
    done = subprocess.run(command, env=clean_environment(home=home), capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert (str(home) in line, "a folder that this user can write" in line) == (True, True), line
