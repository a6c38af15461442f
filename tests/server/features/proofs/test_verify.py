import pytest

from tests.support.operating import Site
from tests.support.servers import ForkedServer
from tests.support.texts import HANDOFF


def worked(app):
    """Some history. Returns the seq of an event with content, which others follow."""
    admin = app.admin
    seq = admin.post(HANDOFF).seq
    for n in range(3):
        admin.claim(f"name:{n}")
    return seq


@pytest.mark.parametrize(
    "statements",
    [
        ["UPDATE events SET data = '{}' WHERE seq = :seq"],
        ["UPDATE events SET type = 'no.such' WHERE seq = :seq"],
        ["UPDATE contents SET content = '{}' WHERE seq = :seq"],
        ["DELETE FROM events WHERE seq = :seq"],
        ["DELETE FROM events WHERE seq >= :seq"],
        [
            "UPDATE events SET seq = -seq WHERE seq IN (:seq, :seq + 1)",
            "UPDATE events SET seq = 2 * :seq + 1 + seq WHERE seq < 0",
        ],
    ],
    ids=["data", "type", "content", "removed", "truncated", "swapped"],
)
def test_a_change_behind_the_services_back_is_named_by_all_that_reads_the_whole_log(site, tmp_path, statements):
    with site.serving() as app:
        seq = worked(app)
        site.tamper(*statements, seq=seq)
        for arguments in (["verify"], ["verify", "--database"], ["rebuild"], ["backup", tmp_path / "copy"]):
            problem = site.json(*arguments, server=app, status=1)
            assert (problem["code"], problem["first_bad"]) == ("log_damaged", seq), arguments
    assert not list(tmp_path.iterdir())


def test_a_flipped_bit_that_leaves_no_text_is_a_changed_event_and_not_an_outage(elsewhere, tmp_path):
    site = elsewhere()
    with site.serving() as app:
        seq = worked(app)
        site.tamper("UPDATE events SET actor = CAST(x'e1646d696e' AS TEXT) WHERE seq = :seq", seq=seq)
        for arguments in (["verify"], ["verify", "--database"], ["rebuild"], ["backup", tmp_path / "copy"]):
            assert site.json(*arguments, server=app, status=1)["first_bad"] == seq, arguments


def test_a_reader_verifies_from_digests_and_remembers(elsewhere):
    site = elsewhere()
    with site.serving() as app:
        worked(app)
        app.join("rae", "reader")
        reader = {"server": app, "token": app.tokens["rae"]}
        assert "first verification" in site.run("verify", **reader).stdout
        app.admin.claim("name:more")
        key = site.run("proof", "key", **reader).stdout
        [verified] = site.json("verify", "--key", key, **reader)["workspaces"]
        assert verified["size"] == verified["remembered_size"] + 1 == len(app.events())
        assert (verified["digests_only"], verified["verifier_key"]) == (2, key.strip())
        assert site.run("proof", "checkpoint", **reader).stdout == app.admin.checkpoint()
        assert site.run("proof", "inclusion", 2, "--size", 2, **reader).stdout.startswith("index 1\nsize 2\nleaf ")
        assert site.run("proof", "consistency", 2, 2, **reader).stdout == "from 2\nto 2\n"
        assert len(site.json("proof", "entries", "--all", **reader)["items"]) == verified["size"]

        record = site.home / "verified" / verified["workspace"]
        record.write_bytes(record.read_bytes()[1:])
        assert "--forget" in site.run("verify", **reader, status=1).stderr
        site.run("verify", "--forget", **reader)
        site.run("verify", **reader)


def test_an_earlier_copy_put_in_the_logs_place_is_found_however_it_goes_on(elsewhere, tmp_path):
    site, copy, earlier = elsewhere(), elsewhere("copy"), tmp_path / "earlier.jsonl"
    with site.serving() as app:
        size = site.json("export", earlier)["workspaces"][0]["size"]
        worked(app)
        site.run("verify", server=app)
    [verified] = site.json("verify", earlier)["workspaces"]
    assert (verified["size"], verified["events_behind"]) == (size, 4)
    assert "earlier copy, which lacks the last 4" in site.run("verify", earlier).stdout
    copy.settings["PASSDOWN_SIGNING_KEY_FILE"] = str(site.home / "signing-key.pem")
    copy.run("import", earlier)
    with copy.serving() as app:
        problem = site.json("verify", server=app, status=1)
        assert (problem["first_bad"], "cut short" in problem["detail"]) == (size + 1, True)
        worked(app)
        problem = site.json("verify", server=app, status=1)
        assert (problem["first_bad"], "rewritten" in problem["detail"]) == (size + 1, True)


def test_a_whole_new_log_under_another_id_does_not_pass_as_a_first_verification(home):
    site = Site(f"sqlite:///{home / 'passdown.db'}", home)
    with ForkedServer(home) as server:
        site.run("verify", server=server)
        site.run("verify", "--database")
        server.stop()
        for file in home.glob("passdown.db*"):
            file.unlink()
        server.start()
        assert site.json("verify", server=server, status=1)["first_bad"] == 1
        assert site.json("verify", "--database", status=1)["first_bad"] == 1


def test_wrong_projections_are_named_and_a_rebuild_mends_them(site):
    with site.serving() as app:
        worked(app)
        app.http().post("/api/sign-in-links", json={}).raise_for_status()  # Its row is in no log, and rightly.
        before = app.admin.checkpoint()
        assert site.json("verify", "--database")["projections_compared"]
        site.tamper("UPDATE leases SET holder = 'eve'", "DELETE FROM threads", "UPDATE heads SET fence = 0")
        assert site.json("verify", "--database", status=1)["tables"] == ["heads", "leases", "threads"]
        site.run("rebuild")
        site.run("verify", "--database")
        assert (app.admin.checkpoint(), len(app.admin.threads().items)) == (before, 1)
