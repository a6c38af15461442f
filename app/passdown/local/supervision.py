"""Running a command that must not outlive a deadline, with its signals, terminal and exit status passed through."""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from passdown.local import guard
from passdown.local.terminal import Terminal
from passdown_domain.client_limits import GRACE_MAX

_FORWARDED = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGTSTP, signal.SIGWINCH),
)
_HARMLESS = (signal.SIGTSTP, signal.SIGWINCH)
_NEEDS_TERMINAL = (signal.SIGTTIN, signal.SIGTTOU)


class Deadline(NamedTuple):
    """When to send TERM, and how many seconds later KILL."""

    stop_at: float
    grace: float


def supervise(
    command: Sequence[str], environment: Mapping[str, str], mark: str, deadline: Callable[[], Deadline], clock: int
) -> int | None:
    """Run a command, and return its exit status as a shell gives it, or None if the deadline stopped it.

    `deadline` is asked again and again, and answers by `clock`. `mark` names a variable whose value only this command
    has. Nothing of the command but a daemon is left running afterwards. Raises OSError if it cannot be started.
    """
    family = guard.Family(mark, environment[mark], os.getsid(0), os.getpgrp())
    with closing(Terminal()) as terminal, closing(_Guard(family, deadline, clock)) as watcher:
        if watcher.overdue:
            return None
        job = _Job(terminal, watcher)
        with job.forwarding():
            job.start(command, environment)
            while job.running() and not watcher.overdue:
                watcher.update()
                time.sleep(guard.TICK_SECONDS)
            in_time = not watcher.overdue
            stopped = watcher.stop(job) or not in_time
            status = job.process.wait()
        terminal.take_back(reset=stopped or status < 0)
    return None if stopped else _as_in_a_shell(status)


def run_to_the_end(command: Sequence[str], environment: Mapping[str, str], mark: str, outputs: tuple[int, int]) -> int:
    """The same with no deadline. What the command leaves in the background stays, unless this process dies first."""
    family, never = guard.Family(mark, environment[mark], os.getsid(0), os.getpgrp()), Deadline(math.inf, GRACE_MAX)
    with closing(Terminal()) as terminal, closing(_Guard(family, lambda: never, time.CLOCK_MONOTONIC)) as watcher:
        job = _Job(terminal, watcher)
        with job.forwarding():
            job.start(command, environment, outputs)
            while job.running():
                time.sleep(guard.TICK_SECONDS)
        watcher.dismiss()
        terminal.take_back(reset=job.process.returncode < 0)
    return _as_in_a_shell(job.process.returncode)


def _as_in_a_shell(status: int) -> int:
    return status if status >= 0 else 128 - status


class _Guard:
    """This end of the guard process, which has a session of its own so that no signal to the job reaches it."""

    def __init__(self, family: guard.Family, deadline: Callable[[], Deadline], clock: int) -> None:
        self._family, self._deadline, self._clock = family, deadline, clock
        self._told: Deadline | None = None
        reading, writing = os.pipe()
        self._pipe = os.fdopen(writing, "wb", buffering=0)
        with os.fdopen(reading, "rb") as source:
            self._process = subprocess.Popen(
                [sys.executable, "-P", guard.__file__, str(clock), *map(str, family)],
                stdin=source,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self.update()

    @property
    def overdue(self) -> bool:
        return time.clock_gettime(self._clock) >= self._deadline().stop_at

    def update(self) -> None:
        if (deadline := self._deadline()) != self._told:
            self._told = deadline
            self.tell(f"stop {deadline.stop_at} {deadline.grace}")

    def tell(self, line: str) -> None:
        with suppress(BrokenPipeError):
            self._pipe.write(f"{line}\n".encode())

    def note_descendants(self, leader: int) -> None:
        """A signal may end the leader, after which nothing would show whose they were."""
        for group in self._family.groups({leader}) - {leader}:
            self.tell(f"group {group}")

    def stop(self, job: "_Job") -> bool:
        """End what is left of the job, and say whether the guard had already begun to."""
        self.update()
        stop_at, grace = self._deadline()
        kill_at = min(time.clock_gettime(self._clock), stop_at) + grace
        self._pipe.close()
        while self._process.poll() is None:
            job.process.poll()  # Until it is collected, the guard sees the group as alive.
            time.sleep(guard.TICK_SECONDS / 4)
        if self._process.returncode not in (0, guard.TIMED_OUT):
            guard.stop(self._family, {job.process.pid}, kill_at, self._clock)
        return self._process.returncode == guard.TIMED_OUT

    def dismiss(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._pipe.close()
        self._process.wait()


class _Job:
    """The command, as the leader of a new process group."""

    process: subprocess.Popen[bytes]

    def __init__(self, terminal: Terminal, watcher: _Guard) -> None:
        self._terminal, self._watcher = terminal, watcher
        self._signals: list[int] = []

    @contextmanager
    def forwarding(self) -> Iterator[None]:
        """A signal that is ignored, as under `nohup`, stays ignored for the command too."""
        heeded = [number for number in _FORWARDED if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, lambda got, _: self._signals.append(got)) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        outputs: tuple[int | None, int | None] = (None, None),
    ) -> None:
        def prepare() -> None:
            # The new process does these itself, so there is no moment at which it runs without them.
            self._watcher.tell(f"group {os.getpid()}")
            if self._terminal.lent:
                self._terminal.give_to(os.getpid())

        if self._terminal.ours_alone:
            self._terminal.lend()
        # Descriptors that were passed in, as by `<(...)` or `make`, are the command's. Our own are not inheritable.
        self.process = subprocess.Popen(
            command,
            env=environment,
            stdout=outputs[0],
            stderr=outputs[1],
            process_group=0,
            preexec_fn=prepare,
            close_fds=False,
        )

    def running(self) -> bool:
        """Pass on signals and follow job control."""
        while self._signals:
            if self._signals[0] not in _HARMLESS:
                self._watcher.note_descendants(self.process.pid)
            guard.send(self.process.pid, self._signals.pop(0))
        found, status = os.waitpid(self.process.pid, os.WNOHANG | os.WUNTRACED)
        if found and os.WIFSTOPPED(status):
            self._suspended(os.WSTOPSIG(status))
        elif found:
            self.process.returncode = os.waitstatus_to_exitcode(status)
        return self.process.returncode is None

    def _suspended(self, number: int) -> None:
        terminal, needs_terminal = self._terminal, number in _NEEDS_TERMINAL
        if number == signal.SIGSTOP and not terminal.lent:
            return  # Whoever paused it will continue it.
        if not (needs_terminal and terminal.ours):
            # Follow it, so that the shell sees its job as stopped. Unless the terminal did, nothing told the others.
            everyone = terminal.lent or needs_terminal
            terminal.take_back()
            before = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.kill(0 if everyone else os.getpid(), signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, before)
        if terminal.ours if needs_terminal else terminal.ours_alone:
            terminal.lend()
            terminal.give_to(self.process.pid)
        guard.send(self.process.pid, signal.SIGCONT)
