"""Before an edit, the hook denies a file that another holds, and otherwise says nothing."""

import pytest

from passdown.hook import links
from tests.hook.working import PRODUCTS, Copy, output_for, patch
from tests.support.handoffs import git


@pytest.mark.parametrize("product", PRODUCTS)
def test_anothers_file_is_denied_with_the_holder_the_expiry_and_what_to_do(shop, bo, clock, product):
    lease = bo.claim("path:src/billing/", ttl_seconds=600)
    shop.run("claim", "path:src/cart/")
    reason = shop.denied("src/billing/tax.py", product)
    assert f"bo holds {lease.id} until 2026-03-02 12:10:00 UTC, 10m from now" in reason
    assert "  | src/billing/tax.py" in reason
    assert "passdown claim path:FILE --wait" in reason
    assert [shop.denied(path, product) for path in ("src/cart/a.py", "src/billing.py", "../outside.py")] == [None] * 3
    clock.move(600)
    assert shop.denied("src/billing/tax.py", product) is None


def test_only_leases_in_this_repository_count_under_any_of_its_names(shop, bo):
    bo.claim("path:a.py", repository="example.org/other")
    bo.claim("path:b.py", repository="example.org/shop")
    assert (shop.denied("a.py"), shop.denied("b.py")) == (None, None)
    git(shop.top, "remote", "add", "fork", "git@example.org:shop.git")
    assert (shop.denied("a.py"), bool(shop.denied("b.py"))) == (None, True)


def test_a_shared_lease_keeps_out_only_those_who_have_none(shop, bo):
    bo.claim("path:docs/", mode="shared")
    assert shop.denied("docs/a.md")
    shop.run("claim", "path:docs/a.md", "--shared")
    assert (shop.denied("docs/a.md"), bool(shop.denied("docs/b.md"))) == (None, True)


def test_a_file_is_known_however_it_is_named(shop, bo, tmp_path):
    bo.claim(["path:held/", "path:café.md"])
    (shop.top / "held").mkdir()
    (shop.top / "link.py").symlink_to("held/a.py")
    (tmp_path / "alias").symlink_to(shop.top)
    names = ["link.py", "free/../held/a.py", tmp_path / "alias/held/a.py", "HELD/[id] {a,b}*.py", "cafe\u0301.md"]
    assert all(shop.denied(name) for name in [*names, "held/\udcff.py", "held/\n\x1b[2J"])
    assert shop.denied("a.py", "codex", cwd=str(shop.top / "held"))
    assert shop.denied("a.py", "codex", workspace_cwd=str(shop.top / "held"))
    assert shop.denied("", tool_name="NotebookEdit", tool_input={"notebook_path": "held/a.ipynb"})
    assert shop.denied("held/a.py", tool_name="Read") is None


@pytest.mark.parametrize(
    ("lines", "denied"),
    [
        (["*** Update File: free.py", "@@", "-a", "+b", "*** Delete File: held/a.py"], True),
        (["*** Update File: free.py\r", "*** Move to: held/a b.py\r"], True),
        (["  *** Add File: held/a.py", "+x"], True),
        (["*** Update File: free.py", "@@", " *** Add File: held/a.py", "+*** Add File: held/a.py"], False),
        ([*(f"*** Delete File: free/{n}.py" for n in range(450)), "*** Delete File: held/a.py"], True),
    ],
)
def test_every_file_of_a_patch_counts(shop, bo, lines, denied):
    bo.claim("path:held/")
    assert bool(shop.denied("", "codex", tool_input=patch(*lines))) == denied


def test_cursor_runs_it_once_though_it_reads_claude_codes_file_too(shop, bo):
    bo.claim("path:held/")
    event = shop.edit("cursor", "held/a.py")
    assert (output_for("claude", event), output_for("cursor", event)["permission"]) == (None, "deny")
    (shop.top / ".cursor/hooks.json").unlink()
    assert output_for("claude", event) == output_for("cursor", event)


def test_a_lease_that_the_pre_commit_check_would_not_know_is_still_the_agents_own(shop, lite):
    link = links.link_of(shop.top)
    lite.client(link.member.token()).claim("path:own/")
    assert shop.denied("own/a.py") is None


@pytest.fixture
def side(shop, lite):
    """A worktree that an agent has just made for itself. Nothing of the setup was committed."""
    git(shop.top, "worktree", "add", "-q", shop.top.with_name("side"))
    return Copy(lite, shop.top.with_name("side"))


def test_a_session_in_a_new_worktree_is_a_member_of_its_own(shop, side):
    shop.run("claim", "path:held/")
    assert shop.name in side.denied("held/a.py")
    assert side.name not in (shop.name, "admin")


@pytest.mark.parametrize("product", ["claude", "codex"])
def test_an_agent_that_moves_into_its_worktree_keeps_the_leases_of_both(shop, side, bo, clock, monkeypatch, product):
    """Claude Code's events follow it there. Those of Codex do not."""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.top))
    working = side if product == "claude" else shop
    leases = [shop.run("claim", "path:a.py")["id"], side.run("claim", "path:b.py")["id"]]
    bo.claim("path:c.py")
    shop.link()
    side.link()
    denials = [working.denied(side.top / name, product) for name in ("a.py", "b.py", "c.py")]
    assert list(map(bool, denials)) == [False, False, True]
    clock.move(100)
    working.told(product)
    assert [bo.get_lease(each).remaining_seconds for each in leases] == [1800, 1800]


def test_the_worktree_of_another_session_is_not_taken_for_ones_own(shop, side):
    side.run("claim", "path:b.py")
    shop.link()
    side.link()
    side.told("claude", "SessionStart", session_id="theirs")
    assert side.name in shop.denied(side.top / "b.py")
