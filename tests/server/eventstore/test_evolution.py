"""A log outlives the code that wrote it: events gain versions and types, and projections come and change."""

import json
from contextlib import closing

import httpx
import pytest
from msgspec.structs import replace
from sqlalchemy import select, update

from passdown.errors import Unavailable
from passdown.server.app import PROJECTIONS, open_store
from passdown.server.eventstore import unit_of_work
from passdown.server.eventstore.databases.base import CannotOpen
from passdown.server.eventstore.projections import HEAD, Projections
from passdown.server.eventstore.store import EventStore
from passdown.server.eventstore.tables import heads, metadata, projection_versions
from passdown.server.features.identity.operator import prepare
from passdown_domain.events import EVENT_TYPES, Entry, Event
from passdown_domain.workspaces import WorkspaceAdded
from tests.formats import make
from tests.support.servers import App
from tests.support.texts import HANDOFF

SETTINGS = {"PASSDOWN_WEBHOOK_ALLOW": "127.0.0.1"}


def fill(app):
    make.team(app)
    make.conversation(app)
    make.work(app, make.evidence(app))


def rows(connection, tables):
    return {table.name: set(connection.execute(select(table))) for table in (heads, *tables)}


def test_every_table_belongs_to_the_log_is_operational_or_has_one_projection():
    owned = [table.name for table in PROJECTIONS.tables]
    others = ["heads", "events", "contents", "projection_versions", "answers", "lines", "sign_ins"]
    others += ["webhook_endpoints"]
    assert sorted([*owned, *others]) == sorted(metadata.tables)


@pytest.fixture
def filled(database_url, clock):
    with App(database_url, clock, SETTINGS) as started:
        fill(started)
        yield started


def test_each_projection_replays_with_nothing_but_what_it_says_that_it_reads(filled):
    for projection in PROJECTIONS:
        needed = Projections([projection])
        alone = EventStore(filled.database, needed)
        with filled.database.writing(maintenance=True) as connection:
            live = rows(connection, needed.tables)
            for table in PROJECTIONS.tables:
                table.drop(connection)
            stale = update(projection_versions).where(projection_versions.c.name.in_(needed.versions)).values(version=0)
            connection.execute(stale)
            connection.execute(projection_versions.delete().where(projection_versions.c.version > 0))
            alone.upgrade(connection)
            assert rows(connection, needed.tables) == live, projection.name
            connection.rollback()


def test_only_a_changed_projection_is_replayed_with_those_that_it_reads_and_that_read_it():
    stored = PROJECTIONS.versions | {"threads": 0}
    outdated = [each for each in PROJECTIONS if each.is_outdated(stored)]
    assert {"threads", "citations"} <= {each.name for each in outdated}
    replayed = set(Projections(outdated).versions)
    assert {HEAD.name, "leases", "evidence"} <= replayed
    assert not {"topics", "signing_keys"} & replayed


LATER = {
    "schema": "UPDATE alembic_version SET version_num = '9999'",
    "changed projection": "UPDATE projection_versions SET version = version + 1 WHERE name = 'topics'",
    "new projection": "INSERT INTO projection_versions VALUES ('later', 1)",
}


@pytest.mark.parametrize("change", LATER)
def test_a_node_writes_nothing_once_a_later_release_has_upgraded_the_database(app, change):
    admin = app.admin
    lease = admin.claim("name:before")
    with app.database.writing() as connection:
        connection.exec_driver_sql(LATER[change])
    for write in (lambda: admin.claim("name:after"), lambda: admin.renew(lease), admin.sign_in_link):
        with pytest.raises(Unavailable, match="later release"):
            write()
    assert app.events()[-1].seq == lease.seq
    assert httpx.get(f"{app.url}/readyz").status_code == 503
    with closing(open_store(app.database_url)) as store, pytest.raises(CannotOpen, match="newer than this release"):
        prepare(store, None)


@pytest.mark.parametrize(("kind", "version"), [("later.invented", 1), ("thread.posted", 99)])
def test_an_event_from_a_later_release_is_listed_with_its_envelope_and_without_its_content(lite, kind, version):
    admin = lite.admin
    workspace, following = admin.whoami().workspace_id, admin.watch(after=lite.events()[-1].seq - 1)
    next(following)
    with lite.database.writing() as connection, lite.store.locked(connection, workspace) as uow:
        entry = Entry(uow.seq + 1, uow.now.wall, "ada", "workspace", kind, version, b'{"a":1}', bytes(32), b'{"b":2}')
        uow.append(entry, entry.leaf_hash(workspace), Event())
    with closing(following):
        for event in (lite.events()[-1], next(following)):
            assert (event.seq, event.type, event.version, event.actor) == (entry.seq, kind, version, "ada")
            assert (event.data, event.content) == ({"a": 1}, None)
    assert admin.log_entries(after=entry.seq - 1).items[0].content is None
    assert kind in lite.http().get("/audit").raise_for_status().text


def test_every_read_upcasts(tmp_path, clock, monkeypatch):
    """Every event is stored as an earlier version would have been, in a shape that only its upcast can read."""

    def earlier(*fields):
        entry = Entry(*fields)
        wrapped = {name: b'{"earlier":%b}' % raw for name in ("data", "content") if (raw := getattr(entry, name))}
        return replace(entry, version=entry.version - 1, **wrapped)

    def upcast(_version, fields):
        return fields["earlier"] | ({"content": fields["content"]["earlier"]} if "content" in fields else {})

    for kind, version in [(kind, kind.VERSION) for kind in EVENT_TYPES.values()]:
        monkeypatch.setattr(kind, "VERSION", version + 1)
        monkeypatch.setattr(kind, "upcast", upcast)
    monkeypatch.setattr(unit_of_work, "Entry", earlier)
    with App(f"sqlite:///{tmp_path / 'passdown.db'}", clock, SETTINGS) as app:
        fill(app)
        admin, views = app.admin, make.views(app)
        thread = admin.thread(admin.threads(state="open").items[0])
        assert (thread.post.body, len(thread.evidence), thread.evidence[0].measurement.value) == (HANDOFF, 1, "14")
        assert "Waiting for the café's sandbox." in json.dumps(views, ensure_ascii=False)
        assert admin.resume(thread).evidence == thread.evidence
        assert admin.resume(thread.post.artifact).thread_id == thread.id
        assert admin.discover("billing").candidates
        assert admin.topic().rules
        assert [each.name for each in admin.all_apparatus().items] == ["billing", None]
        assert admin.all_apparatus().items[1].coefficient
        assert any(each.endpoints for each in admin.observations().items)
        events = app.events()
        assert next(each for each in events if each.type == WorkspaceAdded.TYPE).data["name"] == "other"
        assert all(each.version == EVENT_TYPES[each.type].VERSION for each in events)
        assert "earlier" not in json.dumps([views, [(each.data, each.content) for each in events]])
        for page in ("/", f"/threads/{thread.id}", "/audit", "/evidence", "/tasks"):
            app.http().get(page).raise_for_status()
