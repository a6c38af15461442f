"""A projection: tables that are derived from the log, with the handlers that derive them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, TypeVar

from msgspec.structs import replace
from sqlalchemy import Table

from passdown.server.eventstore.state_tables import Ref, StateTable
from passdown.server.eventstore.tables import mentions, sequels, tree
from passdown.server.eventstore.unit_of_work import Handler, UnitOfWork
from passdown_domain.events import Event, Stamp
from passdown_domain.leases.events import LeaseGranted
from passdown_domain.proofs.restores import LogRestored
from passdown_domain.workspaces import LogUpgraded, WorkspaceCreated

E = TypeVar("E", bound=Event)


class Projection:
    """Raise `version` whenever a table or the result of a handler changes. The next start then replays the log.

    A handler writes only to `tables`, reads only those and the tables of `reads`, which have handled the same event
    already, and uses no clock and no random number. `prefetch` names rows that it will read, to speed up a replay.
    """

    def __init__(
        self,
        name: str,
        *,
        version: int,
        tables: Sequence[Table | StateTable[Any]],
        reads: Sequence["Projection"] = (),
        prefetch: Callable[[Event], Iterable[Ref]] = lambda _: (),
    ) -> None:
        self.name, self.version, self.reads, self.prefetch = name, version, reads, prefetch
        self.tables = [table for each in tables for table in ((each,) if isinstance(each, Table) else each.tables)]
        self.handlers: list[tuple[type[Event], Handler[Any]]] = []

    def on(self, kind: type[E]) -> Callable[[Handler[E]], Handler[E]]:
        """Handle a class of event and its subclasses."""

        def register(handler: Handler[E]) -> Handler[E]:
            self.handlers.append((kind, handler))
            return handler

        return register

    def is_outdated(self, stored_versions: Mapping[str, int]) -> bool:
        """Whether it is new or changed, or reads one that is."""
        changed = stored_versions.get(self.name) != self.version
        return changed or any(each.is_outdated(stored_versions) for each in self.reads)


class Projections:
    """Some projections and all that they read, each after those that it reads. `HEAD` is always among them."""

    def __init__(self, wanted: Iterable[Projection]) -> None:
        graph, pending = {}, [HEAD, *wanted]
        while pending:
            each = pending.pop(0)
            graph[each] = each.reads
            pending += each.reads
        self._ordered = list(TopologicalSorter(graph).static_order())
        self.tables = [table for each in self._ordered for table in each.tables]
        self.versions = {each.name: each.version for each in self._ordered}
        self.handlers_of = cache(self._handlers_of)

    def __iter__(self) -> Iterator[Projection]:
        return iter(self._ordered)

    def prefetch(self, event: Event) -> Iterable[Ref]:
        return (ref for each in self._ordered for ref in each.prefetch(event))

    def _handlers_of(self, kind: type[Event]) -> list[Handler[Any]]:
        return [handler for each in self._ordered for handled, handler in each.handlers if issubclass(kind, handled)]


UPGRADES = StateTable("log_upgrades", LogUpgraded, key=lambda upgrade: str(upgrade.format))

# What the log keeps about itself. The unit of work fills the first three tables, and these handlers do the rest.
HEAD = Projection("head", version=3, tables=[tree, mentions, sequels, UPGRADES])


@HEAD.on(WorkspaceCreated)
def _created(uow: UnitOfWork, event: WorkspaceCreated, stamp: Stamp) -> None:
    uow.head = replace(uow.head, name=event.name, first=event.first, history=event.history)
    uow.add(UPGRADES, LogUpgraded(format=event.format, after=0))


@HEAD.on(LogUpgraded)
def _upgraded(uow: UnitOfWork, event: LogUpgraded, stamp: Stamp) -> None:
    uow.add(UPGRADES, event)


@HEAD.on(LeaseGranted)
def _granted(uow: UnitOfWork, event: LeaseGranted, stamp: Stamp) -> None:
    uow.head = replace(uow.head, fence=event.fence)


@HEAD.on(LogRestored)
def _restored(uow: UnitOfWork, event: LogRestored, stamp: Stamp) -> None:
    uow.head = replace(uow.head, history=event.history, fence=event.fence)
