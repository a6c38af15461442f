"""One authenticated request, and the two things that it can do: read, or submit a write."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from passdown.server.eventstore import moments
from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.read_view import ReadView, current_view
from passdown.server.eventstore.state_tables import Ref
from passdown.server.runtime.idempotency import KeyedWrite, Write
from passdown.server.runtime.node import Node
from passdown.server.runtime.quotas import Quota
from passdown.server.runtime.tokens import TOKENS
from passdown_domain.access import Caller, Right, require, require_valid
from passdown_domain.clock import parse_time
from passdown_domain.errors import Unauthenticated, invalid
from passdown_domain.idempotency import valid_key
from passdown_domain.secrets.scan import refuse_secrets

T = TypeVar("T")

_SMALL_BYTES = 2**12
_SEQ = re.compile(r"\s*\d{1,18}\s*", re.ASCII)


async def _never() -> None:
    await asyncio.Future()


@dataclass(slots=True)
class RequestContext:
    """`hung_up` returns once the caller has gone. `replayed` says that a write's answer came from its key."""

    node: Node
    workspace: str
    caller: Caller
    quota: Quota
    token: str
    key: str | None = None
    hung_up: Callable[[], Awaitable[None]] = _never
    replayed: bool = False

    async def read(self, right: Right | None, read: Callable[[ReadView], T], as_of: str | None = None) -> T:
        """Run `read` on one snapshot, in a thread. With no `right`, it decides itself who may see what."""

        def work(connection: Connection) -> T:
            return self._authorized(right, read, as_of, current_view(self.node.database, connection, self.workspace))

        with self.quota.pending():
            async with self.quota.reading:
                return await self._outcome(self.node.database.read(work, "searches"))

    async def read_by_key(
        self, right: Right, read: Callable[[ReadView], T], prefetch: Sequence[Ref], as_of: str | None = None
    ) -> T:
        """The same for a read that searches nothing, and so can run in a batch. It expects to need `prefetch`."""
        rows = [(TOKENS, self.caller.token_hash), *prefetch]
        with self.quota.pending():
            look = partial(self._authorized, right, read, as_of)
            return await self._outcome(self.node.reader.submit(self.workspace, self.quota.holder, look, rows))

    async def compute(self, size: int, work: Callable[[], T]) -> T:
        """Do work on `size` bytes that the caller sent. If they are many, it is kept off the event loop."""
        if size <= _SMALL_BYTES:
            return work()
        with self.quota.pending():
            async with self.quota.reading:
                return await self.node.compute(size, work)

    def _authorized(self, right: Right | None, read: Callable[[ReadView], T], as_of: str | None, view: ReadView) -> T:
        require_valid(view.get(TOKENS, self.caller.token_hash), view.now)
        if right:
            require(self.caller, right)
        return read(view if as_of is None else as_it_stood(view, as_of))

    def write(self, right: Right | None, write: Write[T]) -> Awaitable[T]:
        """Queue a write at once. Its answer comes when it is durable."""
        keyed = KeyedWrite(write, right, self.caller, self.token, self.key)
        self.quota.begin()
        outcome = self.node.writer.submit(self.workspace, keyed, self.quota.holder, urgent=write.urgent)
        outcome.add_done_callback(self.quota.end)
        return self._answer(keyed, outcome)

    async def _answer(self, keyed: KeyedWrite[T], outcome: Awaitable[T]) -> T:
        try:
            return await self._outcome(outcome)
        finally:
            self.replayed = keyed.replayed

    async def _outcome(self, outcome: Awaitable[T]) -> T:
        try:
            return await outcome
        except Unauthenticated:
            self.node.set_apart(self.workspace, self.caller)
            raise


async def create_context(node: Node, token: str, key: str | None = None) -> RequestContext:
    """Authenticate a request. `key` is its idempotency key."""
    workspace, caller, quota = await node.identify(token)
    quota.spend()
    refuse_secrets(key or "", "Idempotency-Key")
    return RequestContext(node, workspace, caller, quota, token, None if key is None else valid_key(key))


def as_it_stood(view: ReadView, as_of: str, field: str = "as_of") -> ReadView:
    """The workspace at a `seq` or a time."""
    if not _SEQ.fullmatch(as_of):
        return moments.at_time(view, parse_time(as_of, field))
    if int(as_of) > view.seq:
        raise invalid(field, f"is past the log's last event, {view.seq}. For a date, write it as 2026-03-01.")
    return moments.at_seq(view, int(as_of))
