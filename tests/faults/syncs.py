"""A server's system calls on SQLite, and whether each write was on the disk before its answer was sent."""

import re
from itertools import pairwise
from typing import NamedTuple

# The server stays the child of its starter. Strings are whole and in hexadecimal, and each descriptor has its file.
STRACE = (
    *("strace", "--daemonize", "--follow-forks", "--seccomp-bpf", "--decode-fds=path", "-xx", "--string-limit=65536"),
    "--trace=pwrite64,fsync,fdatasync,write,writev,sendto,sendmsg",
)

_LINE = re.compile(r"(?P<thread>\d+) +(?:<\.\.\. \w+ resumed>|(?P<name>\w+)\(\d+<(?P<file>.*?)>)(?P<rest>.*)")
_FRAME_HEADER_BYTES = 24


class Call(NamedTuple):
    """`began` and `returned` are lines of the trace. A thread is held at each until the line is written."""

    name: str
    file: bytes
    data: bytes
    began: int
    returned: int


def calls(trace):
    """The calls that succeeded, in the order in which they began."""
    found, unfinished = [], {}
    for number, line in enumerate(trace):
        if not (call := _LINE.match(line)):
            continue
        if call["name"]:
            data = b"".join(map(_bytes, call["rest"].split('"')[1::2]))
            unfinished[call["thread"]] = call["name"], _bytes(call["file"]), data, number
        if re.search(r"= \d+$", call["rest"][-20:]):
            found.append(Call(*unfinished.pop(call["thread"]), number))
    return sorted(found, key=lambda call: call.began)


def _bytes(escaped):
    return bytes.fromhex(escaped.replace("\\x", ""))


def check(calls, writes):
    """Each write is a marker that its event holds, and one that the start of its answer holds."""
    wal = [call for call in calls if call.file.endswith(b"-wal")]
    for marker, answer_marker in writes:
        answer = next(call for call in calls if call.file.startswith(b"socket:") and answer_marker in call.data)
        commit = _commit_of(marker, wal)
        if not commit or answer.began < commit.returned:
            yield f"{marker.decode()} was answered before its commit was written"
        elif not any(call.name.endswith("sync") and _between(commit, call, answer) for call in wal):
            yield f"{marker.decode()} was answered before its commit was synced"


def _between(earlier, call, later):
    return earlier.returned < call.began and call.returned < later.began


def _commit_of(marker, wal):
    """The last write of the transaction that first put the marker into the WAL.

    SQLite writes each frame as a header and then a page. Only a commit's header has the database's size, in its second
    word.
    """
    writes = [call for call in wal if call.name == "pwrite64"]
    marked = False
    for header, page in pairwise(writes):
        marked = marked or marker in page.data
        if marked and len(header.data) == _FRAME_HEADER_BYTES and any(header.data[4:8]):
            return page
    return None
