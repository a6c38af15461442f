"""What webhooks cost a bystander, and how fast they send.

    python -m tests.bench.webhooks [--database sqlite|postgres] [--webhooks 10] [--notices 100]

Each case has a new server. A backlog builds up while the receiver asks for a pause. A bystander then renews a lease
again and again while the backlog is sent, or for as long with a receiver that hangs, or that is left paused.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.bench.report import table
from tests.server.features.webhooks.receivers import HANG, Receiver, finish
from tests.support.postgres import Cluster
from tests.support.servers import ServerProcess

CASES = {"paused": None, "hanging": HANG, "taking a backlog": 204}
_NOTICES_A_SECOND = 20


def measure(server, receiver, status, asked):
    admin = server.admin
    admin._http.event_hooks["response"].clear()
    receiver.status, receiver.headers = 429, {"Retry-After": "3600"}
    hooks = [admin.add_webhook(receiver.url) for _ in range(asked.webhooks)]
    finish(admin, *(f"Task {number}" for number in range(asked.notices)))
    while any(each.retry_at is None for each in admin.webhooks().items):
        time.sleep(0.1)
    lease, times = admin.claim("name:bystander"), []
    if status:
        receiver.status = 204
        for hook in hooks:
            admin.test_webhook(hook)
        receiver.status = status
    before, start = len(receiver.arrivals), time.perf_counter()
    while (began := time.perf_counter()) < start + asked.notices / _NOTICES_A_SECOND:
        admin.renew(lease)
        times.append((time.perf_counter() - began) * 1000)
    rate = (len(receiver.arrivals) - before) / (began - start)
    return f"{statistics.median(times):.1f}", f"{max(times):.1f}", f"{rate:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--webhooks", type=int, default=10)
    parser.add_argument("--notices", type=int, default=100)
    asked, rows = parser.parse_args(), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(Cluster(durable=True)) if asked.database == "postgres" else None
        for name, status in CASES.items():
            url = cluster.new_database() if cluster else None
            with Receiver() as receiver, ServerProcess(folder / name, url, webhook_allow="127.0.0.1") as server:
                rows.append((name, *measure(server, receiver, status, asked)))
    table("Renewals beside webhooks", ("the receiver is", "median, ms", "slowest, ms", "tries a second"), rows)


if __name__ == "__main__":
    main()
