"""How long a renewal takes while two other members each send the worst that the limits allow, twice at once.

    python -m tests.bench.isolation [--database sqlite|postgres] [--seconds 6] [--only WORDS]

Each case has a new server. One bystander is in the neighbours' workspace and one in another, and a third asks /readyz.
The exit status is 1 if any of their requests takes over 250 ms.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import httpx

from tests.bench.neighbours import CASES
from tests.bench.report import progress, table
from tests.support.postgres import Cluster
from tests.support.servers import ServerProcess

TARGET_MS = 250
_PAUSE_SECONDS = 0.05


def slowest_ms(url, token, until):
    """It runs in a process of its own, so that the neighbours' threads do not add to its times."""
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http:
        request = http.build_request("GET", "/readyz")
        if token:
            lease = http.post("/api/leases", json={"resource": "name:bystander"}).raise_for_status().json()
            request = http.build_request("POST", f"/api/leases/{lease['id']}/renew")
        slowest = 0
        while time.time() < until:
            began = time.perf_counter()
            http.send(request).raise_for_status()
            slowest = max(slowest, time.perf_counter() - began)
            time.sleep(_PAUSE_SECONDS)
        return slowest * 1000


def measure(server, prepare, seconds, bystanders):
    tokens = [server.admin.add_participant("bystander").token, server.admin.add_workspace("other").token, None]
    members = [server.http(name, "member") for name in ("one", "two")]
    for http in members:
        http.event_hooks["response"].clear()  # Checking each answer against its schema would slow them down.
    send, numbers, answers = prepare(server), count(), Counter()
    until = time.time() + seconds

    def repeat(http):
        time.sleep(0.5)  # The bystanders start first.
        while time.time() < until:
            answers[send(http, next(numbers)).status_code] += 1

    waits = [bystanders.submit(slowest_ms, server.url, token, until) for token in tokens]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(repeat, members * 2))
    return [each.result() for each in waits], answers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"])
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--only", default="", help="the cases whose names hold this")
    asked, rows, worst = parser.parse_args(), [], 0
    with ExitStack() as stack:
        bystanders = stack.enter_context(ProcessPoolExecutor(3))
        bystanders.submit(time.time).result()  # They are forked before there is any thread.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = None if asked.database == "sqlite" else stack.enter_context(Cluster(durable=True))
        for kind in [asked.database] if asked.database else ["sqlite", "postgres"]:
            for name, prepare in ((name, each) for name, each in CASES.items() if asked.only in name):
                url = cluster.new_database() if kind == "postgres" else None
                with ServerProcess(folder / str(len(rows)), url) as server:
                    slowest, answers = measure(server, prepare, asked.seconds, bystanders)
                statuses = ", ".join(f"{times:,} × {status}" for status, times in sorted(answers.items()))
                rows.append((kind, name, *(f"{each:.0f}" for each in slowest), statuses))
                progress(rows[-1])
                worst = max(worst, *slowest)
    heading = ("database", "the neighbours send", "same workspace", "another", "/readyz", "and are answered")
    table("The slowest request of each bystander, in ms", heading, rows)
    print(f"\nThe slowest took {worst:.0f} ms, and the target is {TARGET_MS}.")
    return worst > TARGET_MS


if __name__ == "__main__":
    sys.exit(main())
