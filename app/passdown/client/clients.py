"""The two clients: every feature's operations on a blocking or an awaiting transport."""

import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, contextmanager

from passdown.client.api.artifacts import Artifacts
from passdown.client.api.audit import Audit
from passdown.client.api.conversation import Conversation
from passdown.client.api.events import Events
from passdown.client.api.evidence import Evidence
from passdown.client.api.inbox import Inbox
from passdown.client.api.leases import Leases
from passdown.client.api.participants import Participants
from passdown.client.api.planning import Planning
from passdown.client.api.proofs import Proofs
from passdown.client.api.sign_ins import SignIns
from passdown.client.api.threads import Threads
from passdown.client.api.topics import Topics
from passdown.client.api.webhooks import Webhooks
from passdown.client.feed import AwaitingFeed, BlockingFeed
from passdown.client.holding import HeldLease, confirmed, keep, let_go, steady
from passdown_domain.leases.events import Mode
from passdown_domain.leases.rules import TTL_DEFAULT

_WATCH_SECONDS = 0.05


class _AllOperations(
    Threads,
    Leases,
    Planning,
    Conversation,
    Inbox,
    Topics,
    Artifacts,
    Evidence,
    Events,
    Audit,
    Proofs,
    Participants,
    SignIns,
    Webhooks,
):
    pass


class Client(_AllOperations, BlockingFeed):
    """A connection to Passdown. It may be shared between threads. Every write is safely retried."""

    @contextmanager
    def lease(
        self,
        resource: str | Sequence[str],
        *,
        ttl_seconds: float = TTL_DEFAULT,
        mode: Mode = "exclusive",
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        wait_seconds: float = 0,
        on_lost: Callable[[], None] | None = None,
    ) -> Iterator[HeldLease]:
        """Claim, renew in the background while the block runs, and release.

        Python cannot stop a block from outside. If the lease is lost, `on_lost` is called on another thread
        before the lease can have expired, `check()` raises `LeaseLost`, and so does the end of the block.
        """
        sent = steady()
        lease = self.claim(
            resource,
            ttl_seconds=ttl_seconds,
            mode=mode,
            repository=repository,
            repository_aliases=repository_aliases,
            wait_seconds=wait_seconds,
        )
        held, over = self._run(confirmed(self, lease, sent)), threading.Event()

        def pause(seconds: float) -> None:
            if over.wait(seconds):
                raise CancelledError

        def renew() -> None:
            try:
                keeper = self._without_retries()
                keeper._run(keep(keeper, held), pause)
            except Exception:
                if not over.is_set():
                    raise

        def watch() -> None:
            while not over.wait(_WATCH_SECONDS):
                if held._must_stop and on_lost:
                    on_lost()
                    return

        for task in (renew, watch) if on_lost else (renew,):
            threading.Thread(target=task, daemon=True).start()
        try:
            yield held
        finally:
            over.set()
            last = self._without_retries()
            error = last._run(let_go(last, held, self._retry_seconds))
        if error:
            raise error


class AsyncClient(_AllOperations, AwaitingFeed):
    """`Client` for asyncio: the same operations, as coroutines."""

    @asynccontextmanager
    async def lease(
        self,
        resource: str | Sequence[str],
        *,
        ttl_seconds: float = TTL_DEFAULT,
        mode: Mode = "exclusive",
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        wait_seconds: float = 0,
    ) -> AsyncIterator[HeldLease]:
        """Claim, renew in the background while the block runs, and release.

        If the lease is lost, the block is cancelled before the lease can have expired, and `LeaseLost` is raised.
        """
        import asyncio  # Only here, to keep the start of a client command short.

        sent = steady()
        lease = await self.claim(
            resource,
            ttl_seconds=ttl_seconds,
            mode=mode,
            repository=repository,
            repository_aliases=repository_aliases,
            wait_seconds=wait_seconds,
        )
        held, keeper = await self._run(confirmed(self, lease, sent)), self._without_retries()
        scope = asyncio.timeout(None)

        async def watch() -> None:
            while not held._must_stop:  # noqa: ASYNC110
                await asyncio.sleep(_WATCH_SECONDS)
            scope.reschedule(0)

        tasks = [asyncio.create_task(keeper._run(keep(keeper, held))), asyncio.create_task(watch())]
        try:
            async with scope:
                yield held
        except TimeoutError:
            if scope.expired():
                held.check()
            raise
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            error = await keeper._run(let_go(keeper, held, self._retry_seconds))
        if error:
            raise error
