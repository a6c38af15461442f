"""An agent asks and crashes, the lead answers from a chat message, and another agent goes on. All are processes."""

import json
import re
import subprocess
import sys

from tests.server.features.webhooks.receivers import Receiver
from tests.support.servers import ForkedServer, clean_environment
from tests.support.waiting import until


def test_a_question_outlives_its_asker_who_then_learns_what_it_lost_and_to_whom(database_url, home, tmp_path):
    started = []

    def start(name, *arguments):
        server.join(name)
        environment = clean_environment(home=tmp_path / name, url=server.url, token=server.tokens[name])
        command = [sys.executable, "-m", "passdown", *arguments]
        started.append(subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE, text=True))
        return started[-1]

    def output(process):
        printed, _ = process.communicate(timeout=60)
        assert process.returncode == 0, printed
        return printed

    with Receiver() as chat, ForkedServer(home, database_url, webhook_allow="127.0.0.1") as server:
        try:
            lead, first = server.join("lead"), server.join("first")
            server.admin.add_webhook(chat.url, format="slack", participant="lead")
            thread = lead.add("Refund saved carts")
            lease = first.claim_next(ttl_seconds=60)
            asking = start("first", "ask", thread.id, "Which currency do refunds use?", "--wait", "10m")
            message = json.dumps(until(lambda: chat.arrivals)[0].json)
            asking.kill()
            asking.communicate()
            assert "Which currency do refunds use?" in message
            assert f"/threads/{thread.id}" in message

            first.renew(lease, ttl_seconds=1)  # So that the test need not wait a minute.
            until(lambda: not lead.get_lease(lease).active)
            assert lead.threads(ready=True).items == []
            waiting = start("second", "next", "--wait", "1m")
            output(start("lead", "answer", re.search(r"qu_[0-9a-f]+", message)[0], "The order's"))
            taken = output(waiting)
            quoted = [line.strip(" |") for line in taken.splitlines() if line.lstrip().startswith("|")]
            assert quoted == ["Refund saved carts", "Which currency do refunds use?", "The order's"]

            brief = json.loads(output(start("first", "--json", "brief")))
            assert (brief["name"], brief["leases"]) == ("first", [])
            assert [(each["id"], each["label"], each["taken_by"]) for each in brief["lost"]] == [
                (lease.id, "Refund saved carts", "second")
            ]
            assert [each["kind"] for each in brief["inbox"]] == ["answer"]
            assert len(chat.arrivals) == 1
        finally:
            for process in started:
                process.kill()
