import asyncio

import pytest

from passdown.errors import AgentsOff, Forbidden, NameTaken, TooManyAgents, TooManyRequests, Unauthenticated
from passdown.server.features.identity import commands
from passdown.server.features.leases import commands as lease_commands
from passdown.server.runtime import quotas
from passdown.server.runtime.context import create_context
from passdown.wire.leases import NewLease
from passdown_domain.identity import agents
from passdown_domain.leases import line
from tests.support.cli import Cli


def agent_of(app, owner, name):
    app.tokens[name] = owner.add_agent(name).token
    return app.client(app.tokens[name])


def standing(app):
    return {each.name: each.owner for each in app.admin.participants(limit=1000).items if not each.revoked_at}


def test_an_agent_is_a_member_with_an_owner_whoever_made_it(app):
    made = app.http("ada").post("/api/agents", json={"name": "scout"})
    assert (made.status_code, made.json()["name"], made.json()["owner"]) == (201, "scout", "ada")
    scout, butler = app.client(made.json()["token"]), agent_of(app, app.admin, "butler")
    agent_of(app, scout, "runner")

    assert [(me.role, me.owner) for me in (scout.whoami(), butler.whoami())] == [("member", "ada"), ("member", "admin")]
    assert standing(app) == {"admin": None, "ada": None, "scout": "ada", "butler": "admin", "runner": "scout"}
    assert scout.claim("name:x").holder == "scout"
    with pytest.raises(Forbidden):
        butler.add_participant("deputy", "admin")
    with pytest.raises(NameTaken):
        scout.add_agent("ADMIN")
    for role in ("reader", "auditor"):
        with pytest.raises(Forbidden):
            app.join(role, role).add_agent("helper")


def test_revoking_anyone_revokes_all_that_they_made_with_their_leases(app, monkeypatch):
    monkeypatch.setattr(lease_commands, "_ENDED_AT_ONCE", 2)
    family = {"ada": app.join("ada")}
    for name, owner in (("scout", "ada"), ("runner", "scout"), ("page", "runner"), ("cook", "ada")):
        family[name] = agent_of(app, family[owner], name)
    for name, client in (family | {"bos": agent_of(app, app.join("bo"), "bos")}).items():
        client.claim(f"name:{name}"), client.claim(f"name:{name}-too")

    family["ada"].revoke_participant("SCOUT")
    assert {lease.holder for lease in app.admin.leases().items} == {"ada", "cook", "bos"}
    app.admin.revoke_participant("ada")
    assert {lease.holder for lease in app.admin.leases().items} == {"bos"}
    assert set(standing(app)) == {"admin", "bo", "bos"}
    for client in family.values():
        with pytest.raises(Unauthenticated):
            client.add_agent("survivor")


def test_asking_again_ends_the_leases_of_agents_that_a_revocation_did_not_reach(lite, monkeypatch):
    agent_of(lite, lite.join("ada"), "scout").claim("name:x")
    with monkeypatch.context() as cut_short:
        cut_short.setattr(commands.RevokeLeases, "run", lambda *_: False)
        lite.admin.revoke_participant("ada")
    assert len(lite.admin.leases().items) == 1
    lite.admin.revoke_participant("ada")
    assert lite.admin.leases().items == []


def test_only_its_owners_and_itself_manage_an_agent(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    scout, cook = agent_of(lite, ada, "scout"), agent_of(lite, ada, "cook")
    agent_of(lite, scout, "runner")
    for client, name in ((bo, "scout"), (cook, "scout"), (scout, "ada"), (ada, "bo")):
        for act in (client.revoke_participant, client.rotate_token):
            with pytest.raises(Forbidden):
                act(name)
    with pytest.raises(Forbidden):
        ada.revoke_participant("ada")

    runner = lite.client(ada.rotate_token("runner").token)
    assert runner.whoami().owner == "scout"
    runner.revoke_participant("runner")
    assert set(standing(lite)) == {"admin", "ada", "bo", "scout", "cook"}


def test_the_limit_counts_the_agents_of_agents_and_a_revocation_makes_room(lite):
    chain = [lite.join("ada")]
    for number in range(agents.AGENTS_MAX):
        last = lite.tokens[f"link-{number}"] = chain[-1].add_agent(f"link-{number}").token
        chain += [lite.client(last)] if number < 3 else []
    for client in (chain[0], chain[-1]):
        with pytest.raises(TooManyAgents, match=r"ada has 100 agents.*passdown agent prune"):
            client.add_agent("one more")
    assert lite.join("bo").add_agent("bos").owner == "bo"

    chain[0].revoke_participant("link-1")
    assert chain[0].add_agent("one more").owner == "ada"
    assert set(standing(lite)) == {"admin", "ada", "bo", "bos", "link-0", "one more"}


def test_an_admin_turns_agents_off_and_those_that_exist_stay(app):
    ada, admin = Cli(app, "ada"), Cli(app)
    app.tokens["scout"] = ada.json("agent", "add", "scout")["token"]
    scout = app.join("scout")
    ada("agent", "policy", "off", status=1)
    assert "Only admins" in admin("agent", "policy", "off").stdout
    for client in (app.join("ada"), scout):
        with pytest.raises(AgentsOff, match="setup --token"):
            client.add_agent("another")
    assert "an agent of admin" in admin("agent", "add", "butler").stdout
    assert "You are scout (member, an agent of ada)" in Cli(app, "scout")("whoami").stdout

    admin("agent", "policy", "on")
    scout.add_agent("another")
    assert [each["owner"] for each in ada.json("agent", "list")["items"]] == ["ada", "admin", "scout"]


def test_agents_share_their_principals_requests_and_turns(lite, monkeypatch):
    monkeypatch.setattr(quotas, "PENDING_MAX", 2)
    agent_of(lite, agent_of(lite, lite.join("ada"), "scout"), "runner"), lite.join("bo")
    turns, submit = [], lite.node.writer.submit
    monkeypatch.setattr(lite.node.writer, "submit", lambda *args, **how: turns.extend(args[2:]) or submit(*args, **how))

    async def flood():
        calls = [await create_context(lite.node, lite.tokens[name]) for name in ("scout", "runner", "ada", "bo")]
        claims = (lease_commands.claim_lease(call, NewLease(resource=f"name:{n}")) for n, call in enumerate(calls))
        return [type(each).__name__ for each in await asyncio.gather(*claims, return_exceptions=True)]

    assert lite.run(flood()) == ["Lease", "Lease", "TooManyRequests", "Lease"]
    assert turns == ["ada", "ada", "bo"]


def test_a_revoked_token_uses_up_nothing_of_its_owners(lite):
    ada = lite.join("ada")
    scout = agent_of(lite, ada, "scout")

    def shared():
        mine, its = (lite.run(create_context(lite.node, lite.tokens[name])).quota for name in ("ada", "scout"))
        return mine is its

    assert shared()
    ada.revoke_participant("scout")
    with pytest.raises(Unauthenticated):
        scout.whoami()
    assert not shared()


def test_agents_share_their_principals_room_in_the_line(lite, monkeypatch):
    monkeypatch.setattr(line, "WAITERS_EACH_MAX", 1)
    agent_of(lite, lite.join("ada"), "scout"), lite.join("bo")
    lite.admin.claim("name:x")

    async def wait():
        calls = [await create_context(lite.node, lite.tokens[name]) for name in ("ada", "scout", "bo")]
        claims = (lease_commands.claim_lease(call, NewLease(resource="name:x", wait_seconds=0.3)) for call in calls)
        return [isinstance(each, TooManyRequests) for each in await asyncio.gather(*claims, return_exceptions=True)]

    assert lite.run(wait()) == [False, True, False]
