"""A killed process leaves the kernel's cache intact, so only its system calls can show a missing sync."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults import planted
from tests.faults.sites import PATIENCE
from tests.faults.syncs import STRACE, Call, calls, check
from tests.support.servers import ServerProcess
from tests.support.shared import unavailable
from tests.support.waiting import until

_CONNECTIONS = 32  # So many that the writer splits its batches, and holds answers back.


def traced(home, count, *plants):
    """The calls of a server that takes writes at once, and their markers. Each is sent twice under its key."""
    if not shutil.which("strace"):
        unavailable("tracing system calls needs strace")
    trace = home.with_name("trace")
    prefix = (*STRACE, f"--output={trace}", *planted.prefix(plants))
    with ServerProcess(home, prefix=prefix, log_level="warning") as server, ThreadPoolExecutor(_CONNECTIONS) as pool:
        http = server.http()
        http.event_hooks["response"].clear()  # They would spread the writes out.

        def write(number):
            marker = f"marker-{number:04}"
            path, field = ("/api/leases", "resource") if number % 2 else ("/api/topics/backlog/posts", "title")
            answer = http.post(path, json={field: f"name:{marker}"}, headers={"Idempotency-Key": f"key-{number}"})
            return marker.encode(), f"{answer.raise_for_status().headers['X-Request-Id']}\r\n".encode()

        writes = list(pool.map(write, sorted([*range(count)] * 2)))
    ended = [str(server.process.pid), "+++"]
    until(lambda: trace.read_text().splitlines()[-1].split()[:2] == ended, PATIENCE)
    return calls(trace.read_text().splitlines()), writes


def test_no_answer_is_sent_before_the_sync_of_its_commit(home):
    assert list(check(*traced(home, 100))) == []


@pytest.mark.parametrize(
    ("plant", "missed"),
    [("synchronous-off", "synced"), ("synchronous-normal", "synced"), ("answer-before-commit", "written")],
)
def test_a_planted_fault_is_caught(home, plant, missed):
    assert any(found.endswith(missed) for found in check(*traced(home, 16, plant)))


def frame(line, page, size=0):
    header = bytes([0, 0, 0, 1, 0, 0, 0, size, *[0] * 16])
    return [Call("pwrite64", b"db-wal", data, at, at) for at, data in enumerate([header, page], line)]


@pytest.mark.parametrize(
    ("file", "began", "returned", "sound"),
    [
        (b"db-wal", 30, 35, True),
        (b"db-wal", 5, 6, False),
        (b"db-wal", 15, 16, False),
        (b"db-wal", 19, 35, False),
        (b"db-wal", 30, 45, False),
        (b"db", 30, 35, False),
    ],
    ids=["its own", "of an earlier commit", "before the last frame", "begun too soon", "not yet over", "another file"],
)
def test_only_the_sync_of_its_own_commit_counts(file, began, returned, sound):
    wal = [*frame(0, b"other", size=9), *frame(10, b"marker"), *frame(20, b"index", size=9)]
    others = [Call("fdatasync", file, b"", began, returned), Call("write", b"socket:[1]", b"answer", 40, 40)]
    assert (list(check([*wal, *others], [(b"marker", b"answer")])) == []) == sound
