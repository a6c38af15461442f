"""Times a change of version, and a page of the threads that rest on invalidated evidence, among many citing threads.

Run: python -m tests.bench.evidence [--threads 100000] [--database-url URL]
"""

import argparse
import statistics
import tempfile
import time
from functools import partial

from msgspec.structs import replace

from passdown.server.runtime.ids import new_id
from passdown_domain import ids
from passdown_domain.events import decode
from tests.support.evidence import CERTIFIED
from tests.support.servers import App
from tests.support.texts import HANDOFF

BATCH = 1000


def timed(label, action, times=1):
    took = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        took.append(time.perf_counter() - began)
    print(f"{label:<52}{statistics.median(took) * 1000:>9.1f} ms")


def measure(app, threads):
    admin = app.admin
    rare, common = (admin.register_apparatus(CERTIFIED, kind="external", certified_version="a") for _ in range(2))
    cited = [admin.observe(each, "latency", 212, "ms", method="wrk").id for each in (rare, common)]
    first, workspace = admin.post(HANDOFF, cites=cited[0]), admin.whoami().workspace_id
    for start in range(1, threads, BATCH):
        with app.database.writing() as connection, app.store.locked(connection, workspace) as uow:
            posted = decode(uow.entry(first.seq))
            for _ in range(min(BATCH, threads - start)):
                uow.emit("admin", replace(posted, thread_id=new_id(ids.THREAD), cites=(cited[1],)))
    for apparatus, share in ((rare, "the oldest"), (common, "all")):
        timed(f"a change that invalidates {share}", partial(admin.change_apparatus, apparatus, certified_version="b"))
        timed(f"a page, with {share} invalidated", admin.invalidated_threads, 21)
        timed(
            f"a page of the unfinished, with {share} invalidated",
            partial(admin.invalidated_threads, unfinished=True),
            21,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=100_000)
    parser.add_argument("--database-url", help="an empty database; by default SQLite in a temporary folder")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, App(asked.database_url or f"sqlite:///{folder}/passdown.db") as app:
        measure(app, asked.threads)


if __name__ == "__main__":
    main()
