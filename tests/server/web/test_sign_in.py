import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import select

from passdown.cli.commands.web import operator_invitation
from passdown.server.app import FEATURES
from passdown.server.features.identity import sign_ins
from passdown.server.features.identity.sign_in_table import SIGN_INS
from passdown.server.runtime.context import create_context
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown.server.web.sessions import COOKIE
from passdown_domain.clock import Now
from passdown_domain.errors import TooManyRequests, Unauthenticated
from passdown_domain.identity.sign_ins import KEPT_MAX, LIFE_SECONDS, SignIn, require_current
from tests.support.cli import Cli
from tests.support.pages import words
from tests.support.servers import App
from tests.support.texts import HANDOFF


def code_of(server, name="admin"):
    return server.http(name).post("/api/sign-in-links").json()["path"].partition("=")[2]


def signed_in(browser):
    return browser.get("/").status_code == 200


def test_a_link_outlasts_previews_and_signs_in_exactly_one_of_those_who_use_it(app, visitor):
    code = code_of(app, "ada")
    before, browsers = app.events(), [visitor(app) for _ in range(6)]
    for _ in range(2):
        preview = browsers[0].get("/signin", params={"code": code})
        assert "Sign in as ada" in words(preview)
        assert "set-cookie" not in preview.headers
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(lambda each: each.post("/signin", data={"code": code}).status_code, browsers))
    assert sorted(statuses) == [303, 401, 401, 401, 401, 401]
    assert sum(map(signed_in, browsers)) == 1
    assert "has been used" in words(browsers[0].get("/signin", params={"code": code}))
    assert app.events() == before


def test_a_session_works_on_any_node_and_ends_with_its_token_or_when_signed_out(app, visitor):
    ada, bo, cy = (visitor(app).sign_in(name) for name in ("ada", "bo", "cy"))
    with App(app.database_url, app.clock) as other:
        elsewhere = visitor(other)
        elsewhere.cookies.set(COOKIE, cy.cookies[COOKIE])
        assert signed_in(elsewhere)
        assert cy.post("/signout", data=cy.hidden("/")).status_code == 303
        assert not signed_in(elsewhere)
    assert (signed_in(ada), signed_in(bo)) == (True, True)
    code = code_of(app, "ada")
    app.admin.rotate_token("ada")
    app.admin.revoke_participant("bo")
    assert (signed_in(ada), signed_in(bo)) == (False, False)
    assert ada.post("/signin", data={"code": code}).status_code == 401


def test_links_and_sessions_run_out_and_only_their_hashes_are_kept(app, visitor):
    browser, code = visitor(app).sign_in(), code_of(app)

    def rows():
        with app.database.reading() as connection:
            return connection.execute(select(SIGN_INS)).all()

    assert not any(secret in repr(rows()) for secret in (code, browser.cookies[COOKIE], app.tokens["admin"]))
    app.clock.move(LIFE_SECONDS["link"])
    assert visitor(app).post("/signin", data={"code": code}).status_code == 401
    assert signed_in(browser)
    app.clock.move(LIFE_SECONDS["session"])
    assert not signed_in(browser)
    http = app.http()
    for _ in range(KEPT_MAX + 2):
        http.post("/api/sign-in-links")
    assert len(rows()) == KEPT_MAX


def test_a_session_and_its_token_have_one_allowance(lite, visitor):
    secret = visitor(lite).sign_in().cookies[COOKIE]

    async def spend():
        node = Node(lite.store, Settings.from_environment({"PASSDOWN_RATE_LIMIT": "0.001"}), FEATURES)
        await sign_ins.resume(node, secret)
        with pytest.raises(TooManyRequests):
            await create_context(node, lite.tokens["admin"])

    asyncio.run(spend())


def test_wrong_secrets_wait_in_one_queue_which_a_known_session_passes(lite, visitor, monkeypatch):
    secret, node = visitor(lite).sign_in().cookies[COOKIE], Node(lite.store, Settings.from_environment({}), FEATURES)

    async def crowd():
        await sign_ins.resume(node, secret)
        begun, gate, read = [], asyncio.Event(), node.database.read

        async def gated(work):
            begun.append(work)
            if len(begun) == 1:
                await gate.wait()
            return await read(work)

        monkeypatch.setattr(type(node.database), "read", staticmethod(gated))
        ways = (create_context, sign_ins.resume, sign_ins.invited, sign_ins.with_link, sign_ins.end)
        strangers = asyncio.gather(*(way(node, "wrong") for way in ways), return_exceptions=True)
        await asyncio.sleep(0)
        call = await asyncio.wait_for(sign_ins.resume(node, secret), 30)
        assert (call.caller.name, len(begun)) == ("admin", 2)
        gate.set()
        assert list(map(type, await strangers)) == [*[Unauthenticated] * 4, type(None)]

    asyncio.run(crowd())


def test_a_restore_ends_every_session():
    session = SignIn("key", "session", "ws_1", "hi_before", "hash", deadline=10)
    require_current(session, "hi_before", Now(0))
    with pytest.raises(Unauthenticated, match="has ended"):
        require_current(session, "hi_after", Now(0))


def test_a_cookie_is_no_token_and_a_link_is_no_cookie(lite, visitor):
    browser, stranger = visitor(lite).sign_in(), visitor(lite)
    assert [browser.get("/api/threads").status_code, browser.post("/mcp", json={}).status_code] == [401, 401]
    as_token = {"Authorization": f"Bearer {browser.cookies[COOKIE]}"}
    assert [stranger.get(path, headers=as_token).status_code for path in ("/api/threads", "/")] == [401, 401]
    stranger.cookies.set(COOKIE, code_of(lite))
    assert not signed_in(stranger)
    assert lite.http().get("/").status_code == 200


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_https(lite):
    for headers, secure in (({}, False), ({"X-Forwarded-Proto": "https"}, True)):
        answer = httpx.post(f"{lite.url}/signin", data={"token": f" {lite.tokens['admin']}\n"}, headers=headers)
        attributes = set(answer.headers["set-cookie"].lower().split("; "))
        assert {"httponly", "samesite=lax"} <= attributes
        assert ("secure" in attributes) == secure


def test_a_form_from_elsewhere_does_nothing(lite, visitor):
    browser = visitor(lite).sign_in()
    form, before = browser.hidden("/new") | {"body": HANDOFF}, lite.events()
    anothers = visitor(lite).sign_in().hidden("/new")["csrf"]
    for csrf in ("", "é", anothers):
        assert browser.post("/new", data=form | {"csrf": csrf}).status_code == 403
        assert browser.post("/signout", data={"csrf": csrf}).status_code == 403
    for headers in ({"Origin": "http://other.invalid"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert browser.post("/new", data=form, headers=headers).status_code == 403
        assert browser.post("/signin", data={"token": lite.tokens["admin"]}, headers=headers).status_code == 403
    assert lite.events() == before
    assert browser.post("/new", data=form, headers={"Origin": lite.url}).status_code == 303


def test_signing_in_leads_to_the_page_that_was_asked_for_and_never_to_another_site(lite, visitor):
    browser = visitor(lite)
    asked = browser.hidden(browser.get("/audit?type=lease.").headers["location"])["next"]
    away = ("//other.invalid", "/\\other.invalid", "/\t/other.invalid", "https://other.invalid", "/\r\nX: y")
    for wanted, reached in {asked: "/audit?type=lease.", **dict.fromkeys(away, "/")}.items():
        answer = browser.post("/signin", data={"token": lite.tokens["admin"], "next": wanted})
        assert answer.headers["location"] == reached
    wrong = browser.post("/signin", data={"token": "pdt_mistyped"})
    assert (wrong.status_code, "pdt_mistyped" in wrong.text) == (401, False)


def test_the_command_and_the_server_each_print_a_link_that_works(lite, visitor):
    printed = Cli(lite, "ada")("web").stdout.split()[-1]
    assert "Sign in as ada" in words(visitor(lite).get(printed))
    address, lines = operator_invitation(lite.database, lite.url)
    assert address in lines
    assert "Sign in as admin" in words(visitor(lite).get(address))
