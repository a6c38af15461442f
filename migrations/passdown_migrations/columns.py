"""Shorthand for migrations. What these functions make never changes, since old migrations depend on it."""

from typing import Any

import sqlalchemy as sa
from alembic import op

Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def key(name: str, kind: Any = Key) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def column(name: str, kind: Any, *, null: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=null)


def workspace_table(name: str, *columns: sa.Column[Any], wide: bool = False, **indexes: tuple[str, ...]) -> None:
    """An index leaves out the rows whose first indexed column is null."""
    table = op.create_table(name, key("workspace"), *columns, sqlite_with_rowid=wide)
    for purpose, indexed in indexes.items():
        partial = sa.column(indexed[0]).is_not(None) if table.c[indexed[0]].nullable else None
        op.create_index(
            f"{name}_by_{purpose}",
            name,
            ["workspace", *indexed],
            sqlite_where=partial,
            postgresql_where=partial,
        )


def view(name: str, *derived: sa.Column[Any], keeps_past: bool = False, **indexes: tuple[str, ...]) -> None:
    for table, also_keyed_by in {name: (), **({f"{name}_past": ("until",)} if keeps_past else {})}.items():
        workspace_table(
            table,
            key("key"),
            *(key(each, sa.BigInteger) for each in also_keyed_by),
            column("since", sa.BigInteger),
            *(column(each.name, each.type, null=bool(each.nullable)) for each in derived),
            column("state", sa.LargeBinary),
            wide=True,
            **indexes,
        )
