import asyncio
import re

import pytest

from passdown import AsyncClient
from passdown.errors import Conflict, Forbidden, Invalid, NotFound, SecretDetected
from passdown_domain.webhooks import subscriptions
from tests.server.features.webhooks.receivers import PATH, deliver, finish
from tests.support.cli import Cli
from tests.support.operating import Site
from tests.support.secret_samples import PASSDOWN_TOKEN
from tests.support.servers import ADMIN_TOKEN

# The scan for secrets goes by the shape alone, so it refuses these too. Their host is in no resolver.
LIKE_SLACKS = f"https://chat.test/hooks.slack.com/services/T0A1B2C3D/B0A1B2C3D/{'q7Zx' * 6}"


def test_the_log_shows_who_added_and_removed_one_and_nothing_shows_its_credentials(lite):
    admin, http = lite.admin, lite.http()
    with pytest.raises(SecretDetected):
        admin.add(f"See {LIKE_SLACKS}")
    added, again = (admin.add_webhook(f" {LIKE_SLACKS}\n", name="#team", idempotency_key="k") for _ in range(2))
    assert added == again
    shown = [http.get("/api/webhooks").text, str(admin.test_webhook(added))]
    admin.remove_webhook(added)
    events = lite.join("rex", "reader").events(subject=f"webhook:{added.id}").items
    assert [(each.type, each.actor) for each in events] == [("webhook.added", "admin"), ("webhook.removed", "admin")]
    shown += [http.get(path).raise_for_status().text for path in ("/api/events?limit=1000", "/audit", "/")]
    with lite.database.reading() as connection:
        tables = connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars().all()
        shown += [str(connection.exec_driver_sql(f"SELECT * FROM {table}").all()) for table in tables]
    assert not [text for text in shown for secret in ("chat.test", "q7Zx", added.secret[6:]) if secret in text]
    assert admin.webhooks().items == []
    for gone in (admin.remove_webhook, admin.test_webhook):
        with pytest.raises(NotFound):
            gone(added)


def test_only_the_workspaces_admins_manage_webhooks(lite, receiver):
    hook = lite.admin.add_webhook(receiver.url)
    task = lite.admin.open_task(lite.admin.register_apparatus("NO_CONTINUITY_CERTIFICATE"))
    for client in (*(lite.join(role, role) for role in ("reader", "member", "auditor")), lite.client(task.token)):
        for call, *arguments in (
            (client.add_webhook, receiver.url),
            (client.webhooks,),
            (client.test_webhook, hook),
            (client.remove_webhook, hook),
        ):
            with pytest.raises(Forbidden):
                call(*arguments)
    stranger = lite.client(lite.admin.add_workspace("other").token)
    for call in (stranger.test_webhook, stranger.remove_webhook):
        with pytest.raises(NotFound):
            call(hook)
    assert (stranger.webhooks().items, receiver.connections) == ([], 0)


def test_bad_input_is_refused_by_its_field(lite, receiver, monkeypatch):
    admin = lite.admin
    for url in ("", "chat.test/private", "ftp://a.test/private", "http:///private", "http://a.test:99999/private"):
        with pytest.raises(Invalid, match="`url` must be a whole address") as refused:
            admin.add_webhook(url)
        assert "private" not in refused.value.detail
    for wrong in ({"kinds": "questions"}, {"kinds": "mention"}, {"format": "irc"}, {"name": receiver.url}):
        with pytest.raises(Invalid) as refused:
            admin.add_webhook(receiver.url, **wrong)
        assert [refused.value.field] == list(wrong)
    with pytest.raises(SecretDetected):
        admin.add_webhook(receiver.url, name=PASSDOWN_TOKEN)
    with pytest.raises(NotFound, match="nobody"):
        admin.add_webhook(receiver.url, participant="nobody")
    monkeypatch.setattr(subscriptions, "WEBHOOKS_MAX", 1)
    first = admin.add_webhook(receiver.url)
    with pytest.raises(Conflict, match="Remove one"):
        admin.add_webhook(receiver.url)
    admin.remove_webhook(first)
    admin.add_webhook(receiver.url)


def test_the_awaiting_client(lite, receiver):
    async def use():
        async with AsyncClient(lite.url, ADMIN_TOKEN) as client:
            hook = await client.add_webhook(receiver.url, format="discord")
            assert (await client.test_webhook(hook)).delivered
            await client.remove_webhook((await client.webhooks()).items[0])

    asyncio.run(use())
    assert "admin is testing a webhook" in receiver.arrivals[0].json["content"]


def test_the_commands(lite, receiver, clock):
    passdown = Cli(lite)
    assert "There are no webhooks" in passdown("webhook", "list").output
    assert "whsec_" in passdown("webhook", "add", receiver.url, "--kind", "blocked,review-requested").output
    added = passdown("webhook", "add", "--name", "#team", "--format", "slack", stdin=f"{receiver.url}\r\n").output
    [hook] = set(re.findall(r"wh_\w+", added))
    assert passdown("webhook", "test", "#team").output == "Delivered.\n"
    receiver.status = 404
    assert passdown("webhook", "test", hook[:12], status=1).output == "Not delivered. The receiver answered 404.\n"
    finish(lite.admin, "One")
    deliver(lite)
    clock.move(90)
    listing = passdown("webhook", "list").output
    assert re.search(r"standard +\(workspace\) +blocked,review_requested +ok +0 +0s", listing)
    assert re.search(rf"{hook} +#team +slack +\(workspace\) +\(all\) +failing +1 +1m 30s +never", listing)
    assert "The receiver answered 404. The next try is at" in listing
    assert PATH not in listing + passdown("webhook", "remove", receiver.url, status=1).output
    assert passdown("webhook", "remove", "#team").output == f"Removed {hook}.\n"
    assert len(passdown.json("webhook", "list")["items"]) == 1


@pytest.mark.parametrize(
    ("database_url", "saving", "loading"),
    [("postgres", "backup", ["restore", "--replace"]), ("sqlite", "export", ["import"])],
    indirect=["database_url"],
)
def test_a_restored_or_imported_copy_has_no_address_and_sends_nothing(
    database_url, tmp_path, receiver, saving, loading
):
    site, file = Site(database_url, tmp_path / "home"), tmp_path / "saved.jsonl"
    site.settings["PASSDOWN_WEBHOOK_ALLOW"] = "127.0.0.1"
    with site.serving() as app:
        hook = app.admin.add_webhook(receiver.url, name="#team")
        finish(app.admin, "Waiting at the time of the backup")
        site.run(saving, file)
        site.run("rebuild")
        deliver(app)
    assert [secret in file.read_text() for secret in (hook.id, PATH, hook.secret[6:])] == [True, False, False]
    if saving == "export":
        site.database_url = site.settings["PASSDOWN_DATABASE_URL"] = f"sqlite:///{tmp_path / 'moved.db'}"
    assert "Webhooks that will send nothing, since no file holds their addresses: 1." in site.run(*loading, file).stderr
    with site.serving() as app:
        assert [(each.name, each.state) for each in app.admin.webhooks().items] == [("#team", "disconnected")]
        assert "Remove it, and add it again" in site.run("webhook", "test", "#team", server=app, status=1).output
        finish(app.admin, "While disconnected")
        deliver(app)
        app.admin.remove_webhook(hook)
        app.admin.add_webhook(receiver.url)
        finish(app.admin, "New")
        deliver(app)
    assert receiver.labels == ["Waiting at the time of the backup", "New"]
