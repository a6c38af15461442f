"""Sending notices out. Nodes take turns at a webhook, and a turn lapses unless its node keeps extending it.

A message goes out only when the one before it is on record as delivered, so a crash repeats one message at most.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import structlog

from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.read_view import current_view
from passdown.server.features.identity.projection import participant_named
from passdown.server.features.inbox.notices import wanted_after
from passdown.server.features.webhooks.endpoints import due, find_endpoint
from passdown.server.features.webhooks.messages import Composer, Message
from passdown.server.features.webhooks.projection import WEBHOOKS
from passdown.server.features.webhooks.recorder import Change, Recorder
from passdown.server.features.webhooks.transport import Transport
from passdown.server.runtime.node import Node
from passdown_domain.clock import Now
from passdown_domain.errors import Unavailable
from passdown_domain.webhooks import progress as rules
from passdown_domain.webhooks.progress import TURN_SECONDS, Failure, Progress

_POLL_SECONDS = 0.25
_EXTEND_SECONDS = 1
_MARGIN_SECONDS = 0.5  # A node gives up its turn this long before another may take it.
_STOP_SECONDS = 2
_NOTICES_AT_ONCE = 200

log = structlog.get_logger()


async def keep_delivering(node: Node) -> None:
    """While no notice waits, this only reads."""
    turns: dict[tuple[str, str], asyncio.Task[None]] = {}
    try:
        while True:
            turns = {key: turn for key, turn in turns.items() if not turn.done()}
            for key in await webhooks_due(node):
                if key not in turns:
                    turns[key] = asyncio.create_task(Turn(node, *key).take())
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*turns.values()), _STOP_SECONDS)


async def webhooks_due(node: Node) -> list[tuple[str, str]]:
    try:
        return await node.database.read(lambda connection: due(connection, node.database.now(connection)), "webhooks")
    except Unavailable:
        pass  # The database has logged the cause, and the next round tries again.
    except Exception:
        log.exception("the search for webhooks that are due failed")
    return []


class _Lost(Exception):
    """The turn is another node's, or the webhook was removed."""


class _Next(NamedTuple):
    seq: int
    url: str
    message: Message


class Turn:
    """One node's sending for one webhook, until it finds no message or one fails."""

    def __init__(self, node: Node, workspace: str, webhook_id: str) -> None:
        self._node, self._workspace, self._id = node, workspace, webhook_id
        self._sender = secrets.token_hex(8)
        self._deadline = asyncio.timeout(None)

    async def take(self) -> None:
        try:
            async with self._deadline:
                progress = await self._record(lambda progress, now: rules.take_turn(progress, self._sender, now))
                while progress.sender == self._sender and not self._node.log_watcher.stopped:
                    progress = await self._step(progress.position)
                if progress.sender == self._sender:
                    await self._update(lambda progress, _: rules.end_turn(progress, progress.position))
        except (_Lost, TimeoutError, Unavailable):
            pass  # The turn lapses, and the next one goes on from what is on record.
        except Exception:
            log.exception("a webhook's turn failed", workspace=self._workspace, webhook=self._id)

    async def _step(self, position: int) -> Progress:
        found = await self._node.database.read(partial(self._next, position), "webhooks")
        if isinstance(found, int):
            return await self._update(lambda progress, _: rules.end_turn(progress, found))
        if isinstance(found, Failure):
            return await self._fail(found)
        if failure := await self._post(found):
            return await self._fail(failure)
        return await self._update(lambda progress, now: rules.delivered(progress, found.seq, now))

    def _next(self, position: int, connection: Connection) -> _Next | Failure | int:
        """The next message, or why there must be none, or else the seq up to which no notice is wanted."""
        view = current_view(self._node.database, connection, self._workspace)
        webhook, endpoint = view.need(WEBHOOKS, self._id), find_endpoint(view, self._id)
        if endpoint is None:
            raise _Lost
        if webhook.participant and (told := participant_named(view, webhook.participant)) and told.revoked_at:
            return Failure(f"{told.name} was revoked.", final=True)
        wanted, through = wanted_after(view, position, _NOTICES_AT_ONCE, webhook.participant, webhook.kinds)
        if not wanted:
            return through
        composer = Composer(view, webhook, endpoint, self._node.settings.public_url)
        return _Next(wanted[0].seq, endpoint.url, composer.of_notice(wanted[0]))

    async def _post(self, found: _Next) -> Failure | None:
        attempt = asyncio.create_task(self._node.service(Transport).post(found.url, *found.message))
        try:
            while not (await asyncio.wait([attempt], timeout=_EXTEND_SECONDS))[0]:
                await self._update(lambda progress, _: progress)
            return attempt.result()
        finally:
            attempt.cancel()

    async def _fail(self, failure: Failure) -> Progress:
        log.warning("a webhook failed", workspace=self._workspace, webhook=self._id, cause=failure.cause)
        return await self._update(lambda progress, now: rules.failed(progress, failure, now))

    async def _update(self, change: Callable[[Progress, Now], Progress]) -> Progress:
        """Extend the turn and make a change, unless the turn is lost."""

        def fenced(progress: Progress, now: Now) -> Progress | None:
            extended = rules.extend_turn(progress, self._sender, now)
            return extended and change(extended, now)

        return await self._record(fenced)

    async def _record(self, change: Change) -> Progress:
        asked = asyncio.get_running_loop().time()
        progress = await self._node.service(Recorder).record(self._workspace, self._id, change)
        if progress is None:
            raise _Lost
        self._deadline.reschedule(asked + TURN_SECONDS - _MARGIN_SECONDS)
        return progress
