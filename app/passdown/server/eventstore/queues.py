"""Work that waits in a queue for each workspace, and is done in batches."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar

from passdown_domain.errors import Unavailable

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

    async def finish(self) -> None:
        """Wait until every queue is empty."""
        while self._draining:
            await asyncio.wait(self._draining)

    async def _serve(self, workspace: str) -> None:
        try:
            await self._drain(workspace, self._queues[workspace])
        finally:
            del self._queues[workspace]


async def outcomes_of(batch: Sequence[T], transact: Callable[[Sequence[T]], Awaitable[list[Any]]]) -> list[Any]:
    """What one transaction makes of a batch. An outcome may be an exception."""
    try:
        return await transact(batch)
    except Unavailable as fault:
        return [Unavailable(fault.detail) for _ in batch]
    except Exception as crash:
        if len(batch) == 1:
            return [crash]
        # The transaction is rolled back. Alone, only the one that crashed will fail.
        return [(await outcomes_of([each], transact))[0] for each in batch]


def resolve(future: asyncio.Future[Any], outcome: object) -> None:
    if future.cancelled():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
