"""Recording the progress of a node's webhooks, at a cost to requests that does not grow with their number."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.queues import resolve
from passdown.server.eventstore.read_view import current_view
from passdown.server.features.webhooks.endpoints import find_endpoint, store_progress
from passdown.server.runtime.node import Node, NodeService
from passdown_domain.clock import Now
from passdown_domain.webhooks.progress import Progress

_REST_SECONDS = 0.05
_AT_ONCE = 16

Change: TypeAlias = Callable[[Progress, Now], Progress | None]


class _Queued(NamedTuple):
    workspace: str
    webhook_id: str
    change: Change
    outcome: asyncio.Future[Progress | None]


class Recorder(NodeService):
    """Changes share a transaction, which takes no workspace's lock. After each, the database is left alone a while."""

    def __init__(self, node: Node) -> None:
        self._database = node.database
        self._queue: list[_Queued] = []
        self._draining: asyncio.Task[None] | None = None

    async def record(self, workspace: str, webhook_id: str, change: Change) -> Progress | None:
        """The progress once it is durable. None if the webhook is gone, or `change` returned None."""
        queued = _Queued(workspace, webhook_id, change, asyncio.get_running_loop().create_future())
        self._queue.append(queued)
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await queued.outcome

    async def finish(self) -> None:
        if self._draining:
            await self._draining

    async def _drain(self) -> None:
        while self._queue:
            # Every node locks the rows in one order, so that none deadlocks.
            batch, self._queue = sorted(self._queue[:_AT_ONCE], key=lambda each: each[:2]), self._queue[_AT_ONCE:]
            outcomes: Sequence[object]
            try:
                outcomes = await self._database.write(partial(self._apply, batch))
            except Exception as error:
                outcomes = [error] * len(batch)
            for queued, outcome in zip(batch, outcomes, strict=True):
                resolve(queued.outcome, outcome)
            await asyncio.sleep(_REST_SECONDS)

    def _apply(self, batch: Sequence[_Queued], connection: Connection) -> list[Progress | None]:
        views = {each: current_view(self._database, connection, each) for each in {each.workspace for each in batch}}
        outcomes = []
        for workspace, webhook_id, change, _ in batch:
            view = views[workspace]
            endpoint = find_endpoint(view, webhook_id, lock=True)
            outcomes.append(changed := change(endpoint.progress, view.now) if endpoint else None)
            if changed:
                store_progress(view, webhook_id, changed)
        return outcomes
