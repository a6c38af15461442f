"""Work is shown, reviewed, sent back and approved, in two clones and against a server process."""

import re
import subprocess
import sys
from contextlib import chdir

from tests.support.cli import Cli
from tests.support.mcp_agent import over_stdio
from tests.support.servers import ForkedServer

TEST = """
import runpy
refund = runpy.run_path("src/billing/refunds.py")["refund"]
assert refund(10, 2) == 5
print("1 check passed")
"""
ATTEST = ("attest", "--path", "src/billing", "--", sys.executable, "-B", "check.py")


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def write_refund(clone, expression):
    (clone / "src/billing").mkdir(parents=True, exist_ok=True)
    (clone / "src/billing/refunds.py").write_text(f"def refund(total, parts):\n    return {expression}\n")


def push(clone):
    git(clone, "add", "-A")
    git(clone, "commit", "-m", "Work on refunds")
    git(clone, "push", "origin", "HEAD:main")


def test_a_run_is_reviewed_in_another_clone_and_the_approval_frees_what_waited(tmp_path):
    work, review = tmp_path / "work", tmp_path / "review"
    git(tmp_path, "init", "--bare", "--initial-branch=main", "shop.git")
    for clone in (work, review):
        git(tmp_path, "clone", "shop.git", clone)
    with ForkedServer(tmp_path / "server") as server:
        ada, bo, cy = (Cli(server, name) for name in ("ada", "bo", "cy"))
        Cli(server)("topic", "require", "backlog", "evidence", "review")
        thread = ada.json("add", "Split refunds")["id"]
        later = ada.json("add", "Announce split refunds", "--after", thread)["id"]

        def applies(who):
            return [each["applies_here"] for each in who.json("resume", thread)["evidence"]]

        with chdir(work):
            assert "it needs evidence and review" in bo("next").stdout
            (work / "check.py").write_text(TEST)
            write_refund(work, "total / parts")
            bo(*ATTEST)
            push(work)
            assert "only an approval" in bo("status", "done", status=1).stderr
            assert "To cite it, add --cite last" in bo("submit", status=1).stderr
            bo("submit", "--cite", "last", "-m", "It is on main.")

        with chdir(review):
            told = ada("inbox").stdout
            assert ("asked for a review" in told, f"passdown resume {thread}" in told) == (True, True)
            git(review, "pull", "origin", "main")
            shown = ada("resume", thread).stdout
            assert all(part in shown for part in ("check.py", "passed", "1 check passed", "It is on main."))
            assert applies(ada) == [True]
            first = re.search(r"passdown approve (su_\w+)", shown)[1]
            assert "is ready" in ada("request-changes", first, "Zero parts divide by zero.").stdout

        with chdir(work):
            assert "| Zero parts divide by zero." in cy("next").stdout
            assert applies(cy) == [True]
            write_refund(work, "total / max(parts, 1)")
            assert applies(cy) == [False]
            assert "src/billing/refunds.py" in cy("resume", thread).stdout
            cy(*ATTEST)
            push(work)
            second = cy.json("submit", "--cite", "last")["conversation"]["submission"]["id"]

        with chdir(review):
            assert applies(ada) == [False]
            git(review, "pull", "origin", "main")
            assert applies(ada) == [True]
            assert ada.json("approve", first, status=1)["code"] == "stale_submission"
            assert ada.json("ready")["items"] == []
            assert re.match(rf"Approved {second}, which cy submitted .* is done", ada("approve", thread, "LGTM").stdout)
            assert "The thread is done." in ada("approve", second, status=1).stderr
            assert [each["id"] for each in ada.json("ready")["items"]] == [later]
            shown = ada("show", thread).stdout
            assert ("ada approved it" in shown, "ada reported done" in shown) == (True, False)
        assert "approved" in cy("inbox").stdout


def test_a_submitter_is_stopped_over_a_stale_run_and_warned_of_a_review_that_nobody_is_asked_for(
    lite, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init")
    bo = Cli(lite, "bo")
    bo("claim", bo.json("add", "Split refunds")["id"])
    write_refund(tmp_path, "total")
    run = bo.json("attest", "--", "true")["id"]
    write_refund(tmp_path, "total / parts")
    assert "no longer applies" in bo("status", "working", "--cite", "last").stderr
    for finish in (["submit"], ["status", "done"]):
        refused = bo(*finish, "--cite", "last", status=1).stderr
        assert ("no longer applies here. 1 file differs." in refused, run in refused) == (True, True)
    submitted = bo("submit", "--cite", run)
    assert f"It cites {run}." in submitted.stdout
    assert ("no longer applies" in submitted.stderr, "Nobody is told" in submitted.stderr) == (True, True)


def test_a_refused_submission_by_mcp_offers_the_latest_run(lite, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init")
    Cli(lite)("topic", "require", "backlog", "evidence")
    bo = Cli(lite, "bo")
    lease = bo.json("claim", bo.json("add", "Split refunds")["id"])["id"]
    run = bo.json("attest", "--", "true")["id"]
    with over_stdio(tmp_path, url=lite.url, token=lite.tokens["bo"], home=home) as agent:
        assert agent("status", lease_id=lease, state="submit", refused="evidence_required")["latest_run"]["id"] == run
        (tmp_path / "later.py").touch()
        for state in ("done", "submit"):
            stale = agent("status", lease_id=lease, state=state, cites=["last"], refused="invalid_request")
            assert "no longer applies" in stale["detail"]
        (tmp_path / "later.py").unlink()
        ended = agent("status", lease_id=lease, state="submit", cites=["last"])
    assert ended["conversation"]["submission"]["cites"] == [run]
