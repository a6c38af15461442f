import pytest

from passdown.errors import Conflict, Forbidden, Invalid, LeaseLost, NotFound, Unauthenticated
from passdown.server.eventstore.tables import metadata
from tests.support.texts import HANDOFF, REPLY


def everything_stored(app):
    with app.database.reading() as connection:
        return repr([connection.execute(table.select()).all() for table in metadata.sorted_tables])


def test_each_role_may_do_only_its_own(lite):
    thread = lite.admin.post(HANDOFF)
    actions = {
        "read": lambda client: (client.thread(thread), client.events(), client.leases()),
        "post": lambda client: client.post(HANDOFF),
        "reply": lambda client: client.reply(lite.admin.post(HANDOFF), REPLY),
        "claim": lambda client: client.release(client.claim("name:x")),
        "manage": lambda client: client.add_participant("newcomer"),
        "topics": lambda client: client.put_topic("notes", {}),
        "workspaces": lambda client: client.add_workspace("other"),
        "rotate another": lambda client: client.rotate_token("newcomer"),
    }
    lite.join("bystander")
    allowed = {}
    for role in ("admin", "reader", "auditor", "member"):
        client, allowed[role] = lite.join(f"a {role}", role), set()
        for name, action in actions.items():
            try:
                action(client)
                allowed[role].add(name)
            except Forbidden:
                pass
    assert allowed == {
        "admin": set(actions),
        "reader": {"read"},
        "auditor": {"read"},
        "member": {"read", "post", "reply", "claim"},
    }


def test_no_token_is_stored_and_no_hash_of_one_is_shown(app):
    added = app.admin.add_participant("ada")
    rotated = app.admin.rotate_token("ada")
    founded = app.admin.add_workspace("other")
    stored = everything_stored(app)
    for token in (added.token, rotated.token, founded.token, app.tokens["admin"]):
        assert token not in stored
        assert token.encode().hex() not in stored
    assert {event.content for event in app.events(type="participant.,token.")} == {None}


def test_rotation_stops_the_old_token_at_once_and_keeps_the_leases(app):
    old = app.join("ada")
    lease = old.claim("name:x")
    new = app.client(old.rotate_token("ADA").token)
    for use in (old.whoami, lambda: old.renew(lease), lambda: old.check(HANDOFF)):
        with pytest.raises(Unauthenticated, match="rotated or revoked"):
            use()
    assert new.renew(lease).active


def test_revocation_stops_the_token_ends_the_leases_and_retires_the_name(app):
    ada = app.join("ada")
    lease = ada.claim("name:x")
    app.admin.revoke_participant("ada")
    with pytest.raises(Unauthenticated):
        ada.renew(lease)
    assert app.join("bo").claim("name:x").previous.end_reason == "revoked"
    with pytest.raises(Conflict, match="looks like"):
        app.admin.add_participant("ada")
    with pytest.raises(Conflict, match="was revoked"):
        app.admin.rotate_token("ada")
    assert [(each.name, bool(each.revoked_at)) for each in app.admin.participants().items] == [
        ("admin", False),
        ("ada", True),
        ("bo", False),
    ]


def test_the_last_admin_cannot_be_revoked(app):
    with pytest.raises(Conflict, match="last admin"):
        app.admin.revoke_participant("admin")
    second = app.join("second", "admin")
    second.revoke_participant("admin")
    with pytest.raises(Conflict, match="last admin"):
        second.revoke_participant("second")


def test_names_that_look_alike_are_one_name(lite):
    alike = {
        "Ada": ["ada", " ADA ", "аda", "АDА", "ａｄａ", "𝐚𝐝𝐚", "ɑda"],
        "Bill": ["BiII", "Bi11"],
        "bob": ["ВОВ", "b0b"],
        "José": ["Jose\u0301", "JOSÉ"],
        "Straße": ["STRASSE"],
        "Дима": ["ДИМА"],
        "martin": ["rnartin", "MARTlN"],
        "καλά": ["кαλά"],
        "カ": ["力"],
        "O'Brien": ["O’Brien"],
    }
    for name, others in alike.items():
        lite.admin.add_participant(name)
        for other in others:
            with pytest.raises(Conflict, match=f"that of {name!r}"):
                lite.admin.add_participant(other)
    for distinct in ("Jose", "Adam", "agent-1", "agent-2", "agent-i", "李明", "अनिल", "Mary O'Neil", "ci@example.org"):
        assert lite.admin.add_participant(distinct).name == distinct


def test_a_name_cannot_hide_or_pass_for_the_system(lite):
    for name in (
        "",
        " ",
        "a\u200bda",
        "ada\ufe0f",
        "\u3164",
        "ada\u202e",
        "\x1b[2J",
        "system:server",
        "=1+1",
        "a/b",
        "x" * 65,
    ):
        with pytest.raises(Invalid) as refused:
            lite.admin.add_participant(name)
        assert refused.value.field == "name"


def test_one_workspace_learns_nothing_of_another(app):
    ada = app.join("ada")
    thread = ada.post(HANDOFF)
    reply = ada.reply(thread, REPLY)
    lease = ada.claim([f"thread:{thread.id}", "name:deploy"], idempotency_key="one")
    app.admin.put_topic("notes", {})
    other = app.client(app.admin.add_workspace("other").token)

    assert (other.threads().items, other.leases().items, other.claim_next()) == ([], [], None)
    assert [each.name for each in other.participants().items] == ["admin"]
    assert [each.topic for each in other.topics().items] == ["handoffs", "backlog"]
    assert {each.actor for each in other.events().items} == {"system:server"}
    for reach in (
        lambda: other.thread(thread),
        lambda: other.get_lease(lease),
        lambda: other.revoke_lease(lease, "mine now"),
        lambda: other.claim(f"thread:{thread.id}"),
        lambda: other.reply(thread, REPLY),
        lambda: other.post(HANDOFF, supersedes=thread),
        lambda: other.withdraw(reply),
        lambda: other.rotate_token("ada"),
    ):
        with pytest.raises(NotFound):
            reach()
    with pytest.raises(Forbidden, match="first workspace"):
        other.add_workspace("default")

    twin = app.client(other.add_participant("ada").token)
    theirs = twin.claim("name:deploy", idempotency_key="one")
    assert (theirs.fence, theirs.previous) == (1, None)
    ada.release(lease)
    with pytest.raises(LeaseLost):
        ada.renew(lease)
    assert twin.renew(theirs).active
