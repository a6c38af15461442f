"""One authenticated request, and the two things that it can do: read a view, or submit a write."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from passdown.server.eventstore import moments
from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.read_view import Snapshot, live
from passdown.server.eventstore.state_tables import Ref
from passdown.server.features.identity.projection import TOKENS
from passdown.server.runtime.idempotency import KeyedWrite, Write
from passdown.server.runtime.node import Node
from passdown.server.runtime.quotas import Share
from passdown_domain.access import Caller, Right, require, require_valid
from passdown_domain.clock import parse_time
from passdown_domain.errors import invalid
from passdown_domain.idempotency import valid_key
from passdown_domain.secrets.scan import refuse_secrets

T = TypeVar("T")

_SEQ = re.compile(r"\s*\d{1,18}\s*", re.ASCII)


async def _never() -> None:
    await asyncio.Future()


@dataclass(slots=True)
class Call:
    """`hung_up` returns once the caller has gone. `replayed` says that a write's answer came from its key."""

    node: Node
    workspace: str
    caller: Caller
    share: Share
    token: str
    key: str | None = None
    hung_up: Callable[[], Awaitable[None]] = _never
    replayed: bool = False

    async def read(self, right: Right | None, view: Callable[[Snapshot], T], as_of: str | None = None) -> T:
        """Run `view` on one snapshot, in a thread. With no `right`, the view decides who may see it."""

        def work(connection: Connection) -> T:
            return self._look(right, view, as_of, live(self.node.database, connection, self.workspace))

        with self.share.pending():
            async with self.share.reading:
                return await self.node.database.read(work)

    async def read_briefly(
        self, right: Right, view: Callable[[Snapshot], T], wants: Sequence[Ref], as_of: str | None = None
    ) -> T:
        """The same for a view that searches nothing, and so can run in a batch. It expects to read `wants`."""
        who = self.caller.token_hash
        with self.share.pending():
            look = partial(self._look, right, view, as_of)
            return await self.node.reader.submit(self.workspace, who, look, [(TOKENS, who), *wants])

    def _look(self, right: Right | None, view: Callable[[Snapshot], T], as_of: str | None, snapshot: Snapshot) -> T:
        require_valid(snapshot.get(TOKENS, self.caller.token_hash), snapshot.now)
        if right:
            require(self.caller, right)
        return view(snapshot if as_of is None else as_it_stood(snapshot, as_of))

    def write(self, right: Right | None, write: Write[T]) -> Awaitable[T]:
        """Queue a write at once. Its answer comes when it is durable."""
        keyed = KeyedWrite(write, right, self.caller, self.token, self.key)
        self.share.begin()
        outcome = self.node.writer.submit(self.workspace, keyed)
        outcome.add_done_callback(self.share.end)
        return self._answer(keyed, outcome)

    async def _answer(self, keyed: KeyedWrite[T], outcome: Awaitable[T]) -> T:
        try:
            return await outcome
        finally:
            self.replayed = keyed.replayed


async def begin(node: Node, token: str, key: str | None = None) -> Call:
    """Authenticate a request. `key` is its idempotency key."""
    workspace, caller, share = await node.identify(token)
    share.spend()
    refuse_secrets(key or "", "Idempotency-Key")
    return Call(node, workspace, caller, share, token, None if key is None else valid_key(key))


def as_it_stood(snapshot: Snapshot, as_of: str, field: str = "as_of") -> Snapshot:
    """The workspace at a `seq` or a time."""
    if not _SEQ.fullmatch(as_of):
        return moments.at_time(snapshot, parse_time(as_of, field))
    if int(as_of) > snapshot.seq:
        raise invalid(field, f"is past the log's last event, {snapshot.seq}. For a date, write it as 2026-03-01.")
    return moments.at_seq(snapshot, int(as_of))
