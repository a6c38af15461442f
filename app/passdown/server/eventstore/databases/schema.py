"""Bringing a database to the schema of this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from passdown.server.eventstore.databases.base import CannotOpen


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "passdown_migrations:.")
    return config


_REVISIONS = [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]
REVISION = _REVISIONS[0]


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def is_current(connection: Connection) -> bool:
    return revision_of(connection) == REVISION


def require_known(connection: Connection) -> None:
    """Refuse a database that a later release has migrated."""
    found = revision_of(connection)
    if found is not None and found not in _REVISIONS:
        raise CannotOpen(
            f"The database has schema {found}, which is newer than this release of Passdown "
            f"(schema {REVISION}). Upgrade Passdown; the database was not changed."
        )


def migrate(connection: Connection) -> None:
    """Run the missing migrations inside the caller's transaction."""
    if not is_current(connection):
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
