"""Asking and answering from the command line, against a server process."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from passdown import Client
from tests.support.cli import Cli
from tests.support.servers import ForkedServer, clean_environment
from tests.support.waiting import until


def asking(server, home, *arguments):
    environment = clean_environment(home=home, url=server.url, token=server.tokens["bo"])
    command = [sys.executable, "-m", "passdown", "ask", *arguments, "--wait", "2m"]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_wait_keeps_its_lease_across_a_restart_and_a_crashed_askers_answer_is_read_first(
    database_url, home, tmp_path
):
    with ForkedServer(tmp_path / "server", database_url) as server:
        lead, cy, bo = Cli(server, "lead"), Cli(server, "cy"), server.join("bo")
        thread = lead.json("add", "Refunds")["id"]
        lease = bo.claim_next(ttl_seconds=120)

        def renewals():
            return len(server.events(type="lease.renewed"))

        with asking(server, home, thread, "Which currency?") as first:
            until(renewals)
            server.kill()
            server.start()
            until(lambda: renewals() > 1)
            assert "is held by bo" in lead("answer", thread, "In euros").stdout
            assert "| In euros" in first.communicate(timeout=60)[0]
        assert first.returncode == 0

        before = renewals()
        with asking(server, home, thread, "Round up?", "--to", "lead", "-o", "yes") as second:
            until(lambda: renewals() > before)
            second.kill()
        bo.renew(lease, ttl_seconds=1)
        time.sleep(1)
        assert "on an answer to qu_" in cy("next", status=1).output
        [question] = lead.json("questions", "--to", "lead")["items"]
        assert "is ready" in lead("answer", question["id"][:18], "Round down").stdout

        quoted = [line for line in cy("next").stdout.splitlines() if line.startswith("  | ")]
        assert quoted[:3] == ["  | Refunds", "  | Round up?", "  | Round down"]
        resumed = cy("resume", thread).stdout.splitlines()
        assert (resumed[1], resumed[3]) == ("  | Round up?", "  | Round down")


def test_a_wait_for_the_inbox_outlasts_a_crash_and_so_does_one_that_begins_in_the_outage(tmp_path, caplog):
    with ForkedServer(tmp_path / "server") as server, ThreadPoolExecutor() as pool:
        bot, _ = server.join("bot"), server.join("lead")
        with Client(server.url, server.tokens["lead"], retry_seconds=0.2) as lead:
            thread = lead.add("Refunds")
            waits = [pool.submit(lead.inbox, wait_seconds=60)]
            bot.claim("name:of-no-concern")
            server.kill()
            waits.append(pool.submit(lead.inbox, wait_seconds=60))
            until(lambda: caplog.text.count("The wait goes on.") == len(waits))
            server.start()
            said = bot.comment(thread, "Back again.")
            assert [[each.seq for each in wait.result().items] for wait in waits] == [[said.seq]] * 2


def test_a_short_lease_outlasts_a_wait_that_times_out(home, tmp_path):
    with ForkedServer(tmp_path / "server") as server:
        bo = Cli(server, "bo")
        thread = bo.json("add", "Refunds")["id"]
        lease = bo.json("next", "--ttl", "2s")
        assert "passdown questions qu_" in bo("ask", thread, "Which?", "--wait", "3s", status=1).stderr
        assert server.admin.get_lease(lease["id"]).active


def test_a_remark_is_sent_as_typed_and_shown_as_anothers_words(lite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.md").write_bytes("Café\r\n\x1b[2Jfine".encode("utf-16"))
    bo = Cli(lite, "bo")
    thread = bo.json("add", "Refunds")["id"]
    bo("comment", thread, "notes.md")
    assert "tells nobody" in bo("comment", thread, stdin="@nobody hello").stderr
    said = bo.json("comment", thread, "--file", "notes.md")
    assert "  | Café\n  | \\x1b[2Jfine" in bo("show", said["id"]).stdout
    assert "  | notes.md" in bo("show", thread).stdout
    assert "@nobody hello" in bo("log", "--type", "thread.commented").stdout
    assert "draft is kept" in bo("comment", "th_" + "0" * 20, "Hello", status=1).stderr
