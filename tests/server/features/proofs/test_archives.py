import json
import signal
import stat
import time
from contextlib import closing

import pytest

from passdown.private_files import replacing
from passdown.server.app import open_store
from passdown.server.eventstore import replay
from passdown.server.features.proofs import maintenance
from passdown.wire.audit import archive
from passdown_domain.errors import HistoryChanged, NotFound
from passdown_domain.leases.rules import LeaseLost
from tests.support.operating import Site
from tests.support.servers import ADMIN_TOKEN
from tests.support.texts import HANDOFF


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A stopped server with two workspaces, and its export."""
    home = tmp_path_factory.mktemp("source")
    site = Site(f"sqlite:///{home / 'passdown.db'}", home)
    with site.serving() as app:
        zoe = app.join("Zoë 李")
        site.lease = zoe.claim(f"thread:{zoe.post(HANDOFF + ' Café ✓').id}")
        site.zoe, site.other = app.tokens["Zoë 李"], app.admin.add_workspace("other").token
        site.checkpoint, site.events = zoe.checkpoint(), app.events()
    site.file = home / "export.jsonl"
    site.exported = site.json("export", site.file)["workspaces"]
    return site


def test_a_move_keeps_the_root_the_tokens_the_leases_and_the_first_workspace(source, site):
    site.settings["PASSDOWN_SIGNING_KEY_FILE"] = str(source.home / "signing-key.pem")
    assert site.json("import", source.file)["workspaces"] == source.exported
    assert "exists already" in site.run("import", source.file, status=1).stderr
    site.run("verify", "--database")
    site.run("export", site.home / "again.jsonl")
    assert (site.home / "again.jsonl").read_bytes() == source.file.read_bytes()
    with site.serving() as app:
        assert (app.admin.checkpoint(), app.events()) == (source.checkpoint, source.events)
        assert app.client(source.zoe).renew(source.lease).active
        assert app.client(source.other).whoami().workspace == "other"
        assert app.admin.add_workspace("third").name == "third"


def test_an_export_is_private_and_replaces_only_its_own_kind_and_only_by_force(source):
    assert stat.S_IMODE(source.file.stat().st_mode) == 0o600
    assert "--force" in source.run("export", source.file, status=1).stderr
    source.run("export", source.file, "--force")
    for precious in ("passdown.db", "signing-key.pem"):
        assert "not an export" in source.run("backup", source.home / precious, "--force", status=1).stderr
    source.run("export", "-", status=2)


def test_an_export_is_read_however_it_was_saved(source, elsewhere, tmp_path):
    lines = [json.loads(line) for line in source.file.read_text().splitlines()]
    text = "\r\n\r\n".join(json.dumps(line, sort_keys=True, ensure_ascii=False) for line in lines)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        (tmp_path / "saved").write_bytes(text.encode(encoding))
        assert elsewhere(encoding).json("import", tmp_path / "saved")["workspaces"] == source.exported


def test_a_damaged_or_cut_file_changes_nothing_and_names_its_line(source, site, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "_PENDING_EVENTS", 2)
    lines = source.file.read_text().splitlines(keepends=True)
    post, last = next(n for n, line in enumerate(lines) if "billing" in line), len(lines) - 1
    root = json.loads(lines[last])["root"]

    def changed(at, old, new):
        assert old in lines[at]
        return [*lines[:at], lines[at].replace(old, new), *lines[at + 1 :]]

    for bad, damaged in [
        (0, []),
        (0, ["Not an export\n"]),
        (0, changed(0, '"format":1', '"format":2')),
        (post, changed(post, "billing", "bilking")),
        (post, lines[:post] + lines[post + 1 :]),
        (post, [*lines[:post], lines[post + 1], lines[post], *lines[post + 2 :]]),
        (post, [*lines[:post], lines[post][:50]]),
        (post, lines[:post]),
        (post, [*lines[:post], "x" * (archive.LINE_MAX + 1)]),
        (last, lines[:last]),
        (last, changed(last, root, root[::-1][1:] + "=")),
        (last, changed(last, '\\n"}', '\\n\\n"}')),
        (last + 1, lines * 2),
    ]:
        (tmp_path / "damaged").write_text("".join(damaged))
        for command in ("import", "verify"):
            assert f"damaged, line {bad + 1}: " in site.run(command, tmp_path / "damaged", status=1).stderr
    assert "no workspace" in site.run("verify", "--database", status=1).stderr
    assert site.json("import", source.file)["workspaces"] == source.exported


def test_an_import_beside_other_workspaces_says_what_stands_in_its_way(source, elsewhere, tmp_path):
    site = elsewhere()
    source.run("export", tmp_path / "other.jsonl", "--workspace", "other")
    source.run("backup", tmp_path / "backup.jsonl")
    with site.serving() as app:
        assert "before `passdown serve` first runs" in site.run("import", source.file, status=1).stderr
        assert "passdown restore" in site.run("import", tmp_path / "backup.jsonl", status=1).stderr
        site.run("import", tmp_path / "other.jsonl")
        assert app.client(source.other).whoami().workspace == "other"
    site.tamper('UPDATE heads SET "first" = false')
    problem = site.json("import", source.file, status=1)
    assert ("a token belongs to one workspace" in problem["detail"], problem["line"]) == (True, 4)


def test_a_restore_ends_leases_lifts_fences_and_starts_a_history_that_must_be_accepted(site, tmp_path):
    backup = tmp_path / "backup.jsonl"
    with site.serving() as app:
        admin, other = app.admin, app.admin.add_workspace("other").token
        kept = admin.claim("name:kept", idempotency_key="first")
        app.join("bo")
        size = site.json("backup", backup)["workspaces"][0]["size"]
        lost = admin.claim("name:lost")
        admin.revoke_participant("bo")
        cursor, bo = admin.events(limit=1).next, app.tokens["bo"]
        site.run("verify", server=app)
        assert "--replace" in site.run("restore", backup, status=1).stderr
        assert "in use" in site.run("restore", backup, "--replace", status=1).stderr

    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-300])
    assert "Nothing was changed" in site.run("restore", tmp_path / "cut", "--replace", status=1).stderr
    assert site.json("verify", "--database")["workspaces"][0]["size"] == size + 2
    began = time.time_ns() // 1000
    assert "revoked or rotated since work again" in site.run("restore", backup, "--replace").stderr
    [replaced] = site.home.glob("replaced-*")
    assert site.json("verify", replaced)["workspaces"][0]["size"] == size + 2

    with site.serving() as app:
        admin = app.admin
        assert [event.type for event in app.events(after=size)] == ["log.restored", "lease.revoked"]
        assert admin.leases().items == []
        with pytest.raises(LeaseLost):
            admin.renew(kept)
        with pytest.raises((LeaseLost, NotFound)):
            admin.renew(lost)
        with pytest.raises(HistoryChanged):
            admin.events(cursor=cursor)
        again = admin.claim("name:kept", idempotency_key="first")
        assert again.active
        assert lost.fence < began < again.fence < 2**53
        assert app.client(bo).whoami().name == "bo"
        for token in (ADMIN_TOKEN, other):
            assert site.json("verify", server=app, token=token, status=1)["code"] == "restore_not_accepted"
            site.run("verify", "--accept-restore", server=app, token=token)
        site.run("verify", backup)
        site.run("verify", server=app)
        site.run("verify", "--database")


def test_a_restore_needs_no_consent_on_an_empty_database_and_can_replace_a_damaged_one(source, elsewhere):
    site = elsewhere()
    assert site.json("restore", source.file)["leases_ended"] == 1
    site.tamper("DELETE FROM events WHERE seq = 2", "UPDATE heads SET frontier = x'00', fence = :fence", fence=2**52)
    assert site.json("verify", "--database", status=1)["first_bad"] == 2
    assert site.json("restore", source.file, "--replace")["replaced_file"]
    with site.serving() as app:
        assert app.admin.claim("name:next").fence > 2**52


def test_a_restore_drops_a_workspace_only_when_told_its_name(source, site, tmp_path):
    site.run("import", source.file)
    site.run("export", tmp_path / "one.jsonl", "--workspace", "default")
    replacing_all = ("restore", tmp_path / "one.jsonl", "--replace")
    assert "lacks these workspaces: other." in site.run(*replacing_all, status=1).stderr
    assert "other (ws_" in site.run(*replacing_all, "--drop", "otter", status=1).stderr
    assert [each["size"] for each in site.json("verify", "--database")["workspaces"]] == [
        each["size"] for each in source.exported
    ]
    assert list(site.home.glob("replaced-*")) == []
    assert [each["name"] for each in site.json(*replacing_all, "--drop", "other")["workspaces"]] == ["default"]


def test_a_restore_replaces_the_workspace_that_a_first_start_made(source, elsewhere):
    site = elsewhere()
    with site.serving():
        pass
    restored = site.json("restore", source.file, "--replace")["workspaces"]
    assert [each["id"] for each in restored] == [each["id"] for each in source.exported]


def test_a_move_warns_that_two_servers_would_give_out_one_fence(site, elsewhere, tmp_path):
    with site.serving():
        assert "same leases and fences" in site.run("export", tmp_path / "live.jsonl").stderr
        assert site.run("backup", tmp_path / "backup.jsonl").stderr == ""
    assert site.run("export", tmp_path / "stopped.jsonl").stderr == ""
    assert "same leases and fences" in elsewhere().run("import", tmp_path / "live.jsonl").stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_backup_that_is_told_to_stop_leaves_no_file(source, tmp_path, monkeypatch, stop):
    def stopped_midway(*_):
        assert list(tmp_path.iterdir())
        assert callable(signal.getsignal(stop))  # Or else the signal would end the tests.
        signal.raise_signal(stop)

    monkeypatch.setattr(archive, "event_line", stopped_midway)
    before = signal.signal(stop, signal.SIG_DFL)
    source.run("backup", tmp_path / "backup.jsonl", status=128 + stop)
    assert signal.signal(stop, before) == signal.SIG_DFL
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_rebuild_leaves_the_projections_whole(source, site, monkeypatch):
    monkeypatch.setattr(replay, "_PENDING_EVENTS", 2)
    site.run("import", source.file)

    def interrupt(done, total):
        if done == total - 1:
            raise KeyboardInterrupt

    with closing(open_store(site.database_url)) as store, pytest.raises(KeyboardInterrupt):
        maintenance.rebuild(store, None, interrupt)
    site.run("verify", "--database")


def test_a_backup_never_takes_a_name_of_the_servers_own_though_it_is_empty_or_absent(elsewhere):
    site = elsewhere()
    with site.serving():
        pass
    (site.home / "signing-key.pem").unlink()
    for name in ("passdown.db.lock", "passdown.db-wal", "passdown.db-journal", "signing-key.pem"):
        assert "its own files" in site.run("backup", site.home / name, "--force", status=1).stderr


def test_a_folder_that_cannot_be_written_is_reported_under_the_name_that_was_given(tmp_path, monkeypatch):
    def refuse(**place):
        raise PermissionError(13, "Permission denied", str(place["dir"] / ".partial"))

    monkeypatch.setattr("tempfile.mkstemp", refuse)  # Permissions would not stop root.
    with pytest.raises(PermissionError, match=r"copy\.jsonl"), replacing(tmp_path / "copy.jsonl"):
        pass
