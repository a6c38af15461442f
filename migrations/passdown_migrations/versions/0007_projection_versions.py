"""The version of each projection, and triggers that keep a node of another release from writing.

From here on a projection makes its own tables, so later migrations concern only the log and the operational tables.

A connection declares the format that it writes: on SQLite through a function, on PostgreSQL through a setting. Releases
before this migration declare none, and both failures are of a class that they answer with 503. Every transaction that
appends an event also writes its head row, so one check there covers the log and all projections.
"""

from alembic import op
from sqlalchemy import Integer

from passdown_migrations.columns import column, key

revision = "0007"
down_revision = "0006"

_EXISTING = "head identity topics leases threads artifacts search evidence citations tasks withdrawals signing_keys"
_STORED = "(SELECT version_num FROM alembic_version) || '/' || (SELECT sum(version) FROM projection_versions)"
_MESSAGE = "another release of Passdown has upgraded the database"
_GUARDED = {"heads": ("INSERT", "UPDATE"), "sign_ins": ("INSERT",)}


def upgrade() -> None:
    versions = op.create_table("projection_versions", key("name"), column("version", Integer))
    op.execute(versions.insert().values([(name, 1) for name in _EXISTING.split()]))
    (_guard_sqlite if op.get_bind().dialect.name == "sqlite" else _guard_postgres)()


def _guard_sqlite() -> None:
    for table, changes in _GUARDED.items():
        for change in changes:
            op.execute(
                f"CREATE TRIGGER {table}_format_on_{change.lower()} BEFORE {change} ON {table}"
                f" WHEN passdown_format() IS NOT {_STORED} BEGIN SELECT RAISE(ABORT, '{_MESSAGE}'); END"
            )


def _guard_postgres() -> None:
    op.execute(
        "CREATE OR REPLACE FUNCTION require_format() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        f" IF current_setting('passdown.format', true) IS DISTINCT FROM {_STORED} THEN"
        f" RAISE EXCEPTION USING MESSAGE = '{_MESSAGE}', ERRCODE = 'object_not_in_prerequisite_state';"
        " END IF; RETURN NULL; END $$"
    )
    for table, changes in _GUARDED.items():
        op.execute(
            f"CREATE TRIGGER {table}_format BEFORE {' OR '.join(changes)} ON {table}"
            " FOR EACH STATEMENT EXECUTE FUNCTION require_format()"
        )
