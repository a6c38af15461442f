"""Planning work, and taking what is ready."""

from collections.abc import Sequence

from msgspec import UNSET, UnsetType

from passdown.client.api.leases import still_active
from passdown.client.api.threads import Threads, Words, thread_path
from passdown.client.arguments import Id, Ids, When, id_of, ids_of, moment, several, spaced
from passdown.client.operations import Operations, Steps
from passdown.client.transport import operation
from passdown.wire.leases import Lease
from passdown.wire.planning import NextLease, Outlook, OutlookQuery, PlanChange, Planned, PlanTree
from passdown.wire.threads import Posted
from passdown_domain.leases.rules import TTL_DEFAULT

BACKLOG = "backlog"


class Planning(Operations):
    @operation
    def add(
        self,
        title: str,
        body: str | None = None,
        *,
        priority: int | None = None,
        after: Ids = None,
        parent: Id | None = None,
        not_before: When | None = None,
        paths: Words = None,
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        keywords: Words = None,
        artifact: str | None = None,
        source_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Steps[Posted]:
        """Add work to the backlog. Raises `Cycle`, or `SourceExists` with the `thread_id` that has this `source_id`."""
        return Threads.post(
            self,
            body,
            topic=BACKLOG,
            title=title,
            priority=priority,
            after=after,
            parent=parent,
            not_before=not_before,
            paths=paths,
            repository=repository,
            repository_aliases=repository_aliases,
            keywords=keywords,
            artifact=artifact,
            source_id=source_id,
            idempotency_key=idempotency_key,
        )

    @operation
    def plan(
        self,
        thread: Id,
        *,
        priority: int | UnsetType | None = UNSET,
        add_after: Ids = None,
        remove_after: Ids = None,
        parent: Id | UnsetType | None = UNSET,
        not_before: When | UnsetType | None = UNSET,
        paths: Words | UnsetType = UNSET,
        repository: str | UnsetType | None = UNSET,
        repository_aliases: Sequence[str] = (),
        keywords: Words | UnsetType = UNSET,
        idempotency_key: str | None = None,
    ) -> Steps[Planned]:
        """Change a thread's plan. What is not given stays as it is, and None clears. Raises `Cycle`."""
        change = PlanChange(
            priority=priority,
            add_after=ids_of(add_after),
            remove_after=ids_of(remove_after),
            parent=parent if parent is None or parent is UNSET else id_of(parent),
            not_before=UNSET if not_before is UNSET else moment(not_before),
            paths=UNSET if paths is UNSET else several(paths),
            repository=repository,
            repository_aliases=several(repository_aliases),
            keywords=UNSET if keywords is UNSET else several(keywords),
        )
        return self._write(thread_path(thread, "/plan"), Planned, change, idempotency_key)

    @operation
    def plan_tree(self, thread: Id) -> Steps[PlanTree]:
        """A thread with its ancestors, descendants and dependants, and what finishing it would make ready."""
        return self._get(thread_path(thread, "/plan"), PlanTree)

    @operation
    def claim_next(
        self,
        *,
        topic: str | None = None,
        keywords: Words = None,
        parent: Id | None = None,
        ttl_seconds: float = TTL_DEFAULT,
        wait_seconds: float = 0,
        idempotency_key: str | None = None,
    ) -> Steps[Lease | None]:
        """Take the most urgent ready thread that matches, with its paths. Returns None once `wait_seconds` are over."""
        under = None if parent is None else id_of(parent)
        body = NextLease(topic=topic, keywords=several(keywords), parent=under, ttl_seconds=ttl_seconds)
        lease: Lease | None = yield from self._wait(
            "POST",
            "/api/leases/next",
            Lease | None,  # type: ignore[arg-type]
            body,
            wait_seconds,
            idempotency_key,
        )
        return lease and still_active(lease)

    @operation
    def outlook(self, *, topic: str | None = None, keywords: Words = None, parent: Id | None = None) -> Steps[Outlook]:
        """How the unfinished work stands, which says why `claim_next` has nothing."""
        query = OutlookQuery(topic=topic, keywords=spaced(keywords), parent=None if parent is None else id_of(parent))
        return self._get("/api/outlook", Outlook, query)
