"""A process that stops a command on time, even if whoever started the command is killed or paused.

It is run as a script, which imports nothing of Passdown, and is given the id of a clock and a `Family`. Its input is
lines: `group ID` for a process group of the command, and `stop TIME GRACE` whenever the deadline moves. The end of its
input means stop now.
"""

import math
import os
import select
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import psutil

TIMED_OUT = 3
TICK_SECONDS = 0.02


class Family(NamedTuple):
    """How to know a command's processes. An orphan is known by its session and by a variable that it inherited."""

    variable: str
    value: str
    session: int
    supervisors_group: int

    def groups(self, known: set[int]) -> set[int]:
        """The known process groups, with those of their descendants and of the command's orphans."""
        children: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        members = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                pid, group = process.pid, os.getpgid(process.pid)
                children[process.ppid()].append((pid, group))
                if group in known or (
                    os.getsid(pid) == self.session and process.environ().get(self.variable) == self.value
                ):
                    members.append((pid, group))
        for pid, _ in members:
            members += children.pop(pid, ())
        return known | {group for _, group in members if group != self.supervisors_group}


def send(group: int, number: int) -> bool:
    """Signal a process group, and say whether it is still there."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def stop(family: Family, groups: set[int], kill_at: float, clock: int) -> None:
    """TERM, and then KILL for whatever is left at `kill_at`. What they start meanwhile is stopped as well."""
    while groups := _alive(family.groups(groups)):
        for group in groups:
            send(group, signal.SIGTERM)
            send(group, signal.SIGCONT)  # A suspended process would not see the TERM.
        while (groups := _alive(groups)) and time.clock_gettime(clock) < kill_at:
            time.sleep(TICK_SECONDS)
        if time.clock_gettime(clock) >= kill_at:
            for group in groups:  # Frozen first, since the search takes time and needs the parents alive.
                send(group, signal.SIGSTOP)
            for group in family.groups(groups):
                send(group, signal.SIGKILL)
            return


def _alive(groups: set[int]) -> set[int]:
    return {group for group in groups if send(group, 0)}


def watch(family: Family, clock: int) -> int:
    groups: set[int] = set()
    stop_at, grace, unread, started, timed_out = math.inf, 0.0, b"", False, False
    while not timed_out:
        groups = _alive(groups)  # The id of one that has ended may be given to a stranger.
        # Short waits, since one long one would not count the time that the machine slept.
        if not select.select([0], [], [], TICK_SECONDS)[0]:
            timed_out = started and time.clock_gettime(clock) >= stop_at
        elif received := os.read(0, 65536):
            *lines, unread = (unread + received).split(b"\n")
            for word, *values in map(bytes.split, lines):
                if word == b"group":
                    groups, started = groups | {int(values[0])}, True
                else:
                    stop_at, grace = map(float, values)
        else:
            break
    if started:
        stop(family, groups, min(time.clock_gettime(clock), stop_at) + grace, clock)
    return TIMED_OUT if timed_out else 0


if __name__ == "__main__":
    clock_id, variable, value, session, spared = sys.argv[1:]
    sys.exit(watch(Family(variable, value, int(session), int(spared)), int(clock_id)))
