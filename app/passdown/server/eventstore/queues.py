"""Work that waits in a queue for each workspace, and is done in batches."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, Generic, TypeVar

from passdown_domain.errors import Refusal, Unavailable

Q = TypeVar("Q")
T = TypeVar("T")


class WorkspaceQueues(Generic[Q]):
    """A workspace has a queue, and a task that drains it, only while something waits."""

    def __init__(self, new: Callable[[], Q], drain: Callable[[str, Q], Awaitable[None]]) -> None:
        self._new, self._drain = new, drain
        self._queues: dict[str, Q] = {}
        self._draining: set[asyncio.Task[None]] = set()

    def of(self, workspace: str) -> Q:
        if workspace not in self._queues:
            self._queues[workspace] = self._new()
            task = asyncio.create_task(self._serve(workspace))
            self._draining.add(task)
            task.add_done_callback(self._draining.discard)
        return self._queues[workspace]

    def get(self, workspace: str) -> Q | None:
        return self._queues.get(workspace)

    async def finish(self) -> None:
        """Wait until every queue is empty."""
        while self._draining:
            await asyncio.wait(self._draining)

    async def _serve(self, workspace: str) -> None:
        try:
            await self._drain(workspace, self._queues[workspace])
        finally:
            del self._queues[workspace]


class FairQueue(Generic[T]):
    """Callers take turns, so one with much work waiting delays another by no more than one piece of it."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[T]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def put(self, who: str, item: T) -> None:
        self._waiting.setdefault(who, deque()).append(item)
        self._count += 1

    def take(self, most: int) -> list[tuple[str, T]]:
        """The next items, each with its caller, who goes to the back."""
        taken = []
        for _ in range(min(most, self._count)):
            who = next(iter(self._waiting))
            own = self._waiting.pop(who)
            taken.append((who, own.popleft()))
            if own:
                self._waiting[who] = own
        self._count -= len(taken)
        return taken

    def put_back(self, unserved: Sequence[tuple[str, T]], served: Collection[str]) -> None:
        """Items that were taken and not reached. Their callers come first, unless they were served with another."""
        for who, item in reversed(unserved):
            self._waiting.setdefault(who, deque()).appendleft(item)
        if unserved:
            self._waiting = {who: self._waiting[who] for who, _ in unserved if who not in served} | self._waiting
        self._count += len(unserved)


async def outcomes_of(batch: Sequence[T], transact: Callable[[Sequence[T]], Awaitable[list[Any]]]) -> list[Any]:
    """What one transaction makes of a batch, or of as much of it as it reaches. An outcome may be an exception."""
    try:
        return await transact(batch)
    except Unavailable as fault:
        return [Unavailable(fault.detail) for _ in batch]
    except Exception as crash:
        if len(batch) == 1:
            return [crash]
        # The transaction is rolled back. Alone, only the one that crashed will fail.
        return [(await outcomes_of([each], transact))[0] for each in batch]


def detached(refusal: Refusal) -> Refusal:
    """Its frames, and those of what it was raised from, would keep every row of the batch in memory."""
    refusal.__context__ = None
    return refusal.with_traceback(None)


def resolve(future: asyncio.Future[Any], outcome: object) -> None:
    if future.cancelled():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
