"""The tables of the log itself. Each feature declares its projections in a module of its own."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

# Compared byte by byte, so that both databases order and range alike.
Key = Text().with_variant(Text(collation="C"), "postgresql")


def workspace_table(
    name: str, *columns: Column[Any], indexes: dict[str, tuple[str, ...]] | None = None, wide: bool = False
) -> Table:
    """A table whose primary key and indexes all start with the workspace.

    SQLite keeps the rows of a `wide` one apart from the tree of their keys, which they would make deep and slow.
    """
    table = Table(name, metadata, Column("workspace", Key, primary_key=True), *columns, sqlite_with_rowid=wide)
    for purpose, indexed in (indexes or {}).items():
        # A row whose first indexed column is null is not looked for, so it need not be indexed.
        first = table.c[indexed[0]]
        partial = first.is_not(None) if first.nullable else None
        Index(
            f"{name}_by_{purpose}",
            table.c.workspace,
            *(table.c[column] for column in indexed),
            sqlite_where=partial,
            postgresql_where=partial,
        )
    return table


heads = Table(
    "heads",
    metadata,
    Column("id", Key, primary_key=True),
    Column("name", Text, nullable=False),
    Column("first", Boolean, nullable=False),
    Column("history", Text, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("lag", BigInteger, nullable=False),
    Column("fence", BigInteger, nullable=False),
    Column("frontier", LargeBinary, nullable=False),
)

projection_versions = Table(
    "projection_versions",
    metadata,
    Column("name", Key, primary_key=True),
    Column("version", Integer, nullable=False),
)

events = workspace_table(
    "events",
    Column("seq", BigInteger, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("actor", Key, nullable=False),
    Column("subject", Key, nullable=False),
    Column("type", Key, nullable=False),
    Column("version", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("leaf_hash", LargeBinary, nullable=False),
    indexes={
        "time": ("at", "seq"),
        "actor": ("actor", "seq"),
        "subject": ("subject", "seq"),
        "type": ("type", "seq"),
    },
)

contents = workspace_table(
    "contents",
    Column("seq", BigInteger, primary_key=True),
    Column("salt", LargeBinary, nullable=False),
    Column("content", LargeBinary, nullable=False),
    wide=True,
)

# The subjects of an event after its first, such as the other resources of one lease.
mentions = workspace_table(
    "mentions", Column("subject", Key, primary_key=True), Column("seq", BigInteger, primary_key=True)
)

# The events that leave their further subjects to an earlier one, as a renewal leaves them to the grant.
sequels = workspace_table(
    "sequels",
    Column("seq", BigInteger, primary_key=True),
    Column("origin", BigInteger, nullable=False),
    indexes={"origin": ("origin", "seq")},
)

# The Merkle tree from this level up. A lower subtree is hashed again from its few leaves.
TREE_LEVEL_KEPT = 4
tree = workspace_table(
    "tree",
    Column("level", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("hash", LargeBinary, nullable=False),
)
