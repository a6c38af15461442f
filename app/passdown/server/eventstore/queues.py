"""Work that waits in a line for each workspace, and is done in batches."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar

from passdown_domain.errors import Unavailable

L = TypeVar("L")
T = TypeVar("T")


class Lines(Generic[L]):
    """A workspace has a line, and a task that drains it, only while something waits."""

    def __init__(self, new: Callable[[], L], drain: Callable[[str, L], Awaitable[None]]) -> None:
        self._new, self._drain = new, drain
        self._lines: dict[str, L] = {}
        self._draining: set[asyncio.Task[None]] = set()

    def of(self, workspace: str) -> L:
        if workspace not in self._lines:
            self._lines[workspace] = self._new()
            task = asyncio.create_task(self._serve(workspace))
            self._draining.add(task)
            task.add_done_callback(self._draining.discard)
        return self._lines[workspace]

    async def finish(self) -> None:
        """Wait until every line is empty."""
        while self._draining:
            await asyncio.wait(self._draining)

    async def _serve(self, workspace: str) -> None:
        try:
            await self._drain(workspace, self._lines[workspace])
        finally:
            del self._lines[workspace]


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


def settle(future: asyncio.Future[Any], outcome: object) -> None:
    if future.cancelled():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
