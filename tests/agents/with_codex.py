"""The real Codex CLI in a working copy that `passdown setup` prepared. `make test-agents` runs these."""

import subprocess

import pytest

from passdown.client import profiles
from passdown.mcp.catalogue import TOOLS
from tests.agents.codex import Codex
from tests.agents.model import add_file, filling_the_context, patch_adding, say, search_tools, shell, tool
from tests.hook.working import Copy
from tests.support.handoffs import git, repository


@pytest.fixture
def shop(lite, tmp_path):
    profiles.save("default", profiles.Profile(lite.url, lite.tokens["admin"], served=True))
    copy = Copy(lite, repository(tmp_path))
    copy.run("setup", "codex")
    return copy


@pytest.fixture
def codex(shop, tmp_path, home):
    made = Codex(tmp_path / "user", home, shop.top)
    # An installed package is compiled, and the hook's deadline counts on that.
    for program in (["passdown", "doctor"], ["passdown-hook", "--help"]):
        subprocess.run(program, cwd=shop.top, env=made.environment, check=True)
    assert made.approve_hooks(shop.top) == 4
    return made


@pytest.fixture
def bo(lite):
    bo = lite.join("bo")
    bo.claim("path:billing/", ttl_seconds=7200)
    return bo


def test_it_is_briefed_claims_is_denied_anothers_file_and_finishes(codex, shop, bo, clock):
    thread = bo.post(None, topic="backlog", title="Round the tax").id
    bo.comment(thread, f"@{shop.name} this one is yours")

    def script():
        first = yield
        assert "This team coordinates through Passdown" in first.context
        assert f"You are {shop.name}" in first.context
        assert f"bo mentioned {shop.name} on thread {thread}" in first.context

        found = yield search_tools("passdown")
        assert [name for name in TOOLS if f'"{name}"' not in found.output] == [], found.output
        lease = (yield tool("claim", next=True, ttl_seconds="600", resource=None, keywords=[])).result
        assert (lease["active"], lease["holder"]) == (True, shop.name)

        assert "bo holds ls_" in (yield add_file("billing/tax.py")).output
        assert "bo holds ls_" in (yield shell(f"apply_patch <<END\n{patch_adding('billing/tax.py')}END\n")).output

        clock.move(100)
        bo.comment(thread, "Mind the refunds.")
        assert "| bo: Mind the refunds." in (yield add_file("rounding.py")).context
        assert bo.get_lease(lease["id"]).remaining_seconds == 600

        question = (yield tool("comment", id=thread, act="ask", body="Half up, or to even?")).result
        bo.answer(question["id"], "To even.")
        assert (yield tool("show", id=question["id"], wait_seconds=50)).result["answer"]["author"] == "bo"
        last = yield tool("status", lease_id=lease["id"], state="submit", note="See rounding.py")
        assert (last.result["active"], last.context.count("Mind the refunds.")) == (False, 1)

    codex.run(shop.top, script())
    assert ((shop.top / "rounding.py").exists(), (shop.top / "billing").exists()) == (True, False)
    bo.approve(thread)
    assert bo.thread(thread).state == "done"


def test_it_is_briefed_again_after_a_compaction_and_told_of_a_lost_lease(codex, shop, clock):
    lease = shop.run("claim", "name:staging")["id"]

    def script():
        yield
        yield filling_the_context(add_file("a.py"))
        clock.move(20)
        compacted = yield say("A summary that names no lease.")
        assert "A summary that names no lease." in compacted.context
        assert f"{lease} has 29m 40s left" in compacted.context
        clock.move(1800)
        assert f"Lease {lease} has ended" in (yield add_file("b.py")).context

    codex.run(shop.top, script())


def test_in_a_new_worktree_it_is_a_member_of_its_own(codex, shop):
    git(shop.top, "add", "--all")
    git(shop.top, "commit", "-qm", "Set Passdown up")
    git(shop.top, "worktree", "add", "-q", side := shop.top.with_name("side"))
    shop.run("claim", "path:cart/")

    def script():
        yield
        yield search_tools("passdown")
        lease = (yield tool("claim", resource="path:tax/")).result
        assert lease["holder"].startswith("agent-side-")
        assert f"{shop.name} holds ls_" in (yield add_file("cart/a.py")).output
        yield add_file("tax/a.py")

    codex.run(side, script())
    assert ((side / "tax/a.py").exists(), (side / "cart").exists()) == (True, False)
