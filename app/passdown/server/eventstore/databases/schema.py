"""Bringing a database to the schema of this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Table, inspect

from passdown.server.eventstore.databases.base import CannotOpen
from passdown.server.eventstore.tables import events, heads, metadata


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "passdown_migrations:.")
    return config


_REVISIONS = [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]
REVISION = _REVISIONS[0]


def revision_of(connection: Connection) -> str | None:
    return ", ".join(MigrationContext.configure(connection).get_current_heads()) or None


def is_current(connection: Connection) -> bool:
    return revision_of(connection) == REVISION


def require_known(connection: Connection) -> None:
    """Refuse a database that is another application's, or that a later release has migrated."""
    found, present = revision_of(connection), set(inspect(connection).get_table_names())
    if found is not None and not {heads.name, events.name} <= present:
        raise _not_ours("alembic_version")
    if found is None and (taken := present & metadata.tables.keys()):
        raise _not_ours(min(taken))
    if found is not None and found not in _REVISIONS:
        raise CannotOpen(
            f"The database has schema {found}, which is newer than this release of Passdown "
            f"(schema {REVISION}). Upgrade Passdown; the database was not changed."
        )


def require_droppable(connection: Connection, table: Table) -> None:
    """A new projection may bring a name that a neighbour in the database has long used. Its table has no workspace."""
    present = inspect(connection)
    if present.has_table(table.name) and "workspace" not in {each["name"] for each in present.get_columns(table.name)}:
        raise CannotOpen(
            f"This release of Passdown needs the name {table.name}, which another application's table has. "
            "Move Passdown to a database of its own, with `export` and `import`; the database was not changed."
        )


def _not_ours(table: str) -> CannotOpen:
    return CannotOpen(
        f"The database is another application's: Passdown did not make its table {table}. "
        "Name an empty one in PASSDOWN_DATABASE_URL; this one was not changed."
    )


def require_unicode(connection: Connection) -> None:
    """Refuse to start a log where some names could not be stored."""
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise CannotOpen(
                f"The database has the encoding {encoding}, which lacks most scripts. "
                "Make one with `createdb --encoding=UTF8 --template=template0`."
            )


def migrate(connection: Connection) -> None:
    """Run the missing migrations inside the caller's transaction."""
    if not is_current(connection):
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
