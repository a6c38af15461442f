"""A state table keeps one domain struct under each key, with a few columns to find it by."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import msgspec
from sqlalchemy import BigInteger, Column, LargeBinary, Table
from sqlalchemy.types import TypeEngine

from passdown.server.eventstore.databases.bulk import Row
from passdown.server.eventstore.tables import Key, workspace_table

if TYPE_CHECKING:
    from passdown.server.eventstore.read_view import ReadView

S = TypeVar("S")

Ref: TypeAlias = tuple["StateTable[Any]", str]


class Derived(Generic[S]):
    """A column that is computed from the state, so that a query can filter or sort by it."""

    def __init__(
        self,
        sql_type: TypeEngine[Any] | type[TypeEngine[Any]],
        of: Callable[[S], Any],
        nullable: bool = False,
    ):
        self.sql_type, self.of, self.nullable = sql_type, of, nullable


class StateTable(Generic[S]):
    """With `keeps_past`, each replaced state moves to a twin table, with the span of `seq` that it was true for.

    `leads_to` names the rows that a command will need once it has this one, so that a batch loads them together.
    `rewind` is given a view of the past and a state from it, and undoes the amendments that were made since.
    """

    def __init__(
        self,
        name: str,
        state: type[S],
        *,
        key: Callable[[S], str],
        columns: dict[str, Derived[S]] | None = None,
        indexes: dict[str, tuple[str, ...]] | None = None,
        keeps_past: bool = False,
        leads_to: Callable[[S], Iterable[Ref]] = lambda _: (),
        rewind: Callable[["ReadView", S], S] = lambda _, state: state,
    ) -> None:
        self.key, self.leads_to, self.rewind = key, leads_to, rewind
        self.decode = msgspec.json.Decoder(state).decode
        self._columns = columns or {}
        self._derivations = [column.of for column in self._columns.values()]
        self.table = self._table(name, indexes)
        self.past = self._table(f"{name}_past", indexes, "until") if keeps_past else None
        self.tables = [table for table in (self.table, self.past) if table is not None]

    def row(self, workspace: str, key: str, since: int, state: S) -> Row:
        return workspace, key, since, *[of(state) for of in self._derivations], msgspec.json.encode(state)

    def past_row(self, workspace: str, key: str, since: int, until: int, state: S) -> Row:
        return workspace, key, until, *self.row(workspace, key, since, state)[2:]

    def _table(self, name: str, indexes: dict[str, tuple[str, ...]] | None, *also_keyed_by: str) -> Table:
        return workspace_table(
            name,
            Column("key", Key, primary_key=True),
            *(Column(column, BigInteger, primary_key=True) for column in also_keyed_by),
            Column("since", BigInteger, nullable=False),
            *(Column(name, each.sql_type, nullable=each.nullable) for name, each in self._columns.items()),
            Column("state", LargeBinary, nullable=False),
            indexes=indexes,
            wide=True,
        )
