"""Each webhook's credentials and progress. A node of another release cannot take a turn at sending."""

import sqlalchemy as sa
from alembic import op

from passdown_migrations.columns import column, key, workspace_table

revision = "0010"
down_revision = "0009"

_STORED = "(SELECT version_num FROM alembic_version) || '/' || (SELECT sum(version) FROM projection_versions)"


def upgrade() -> None:
    workspace_table(
        "webhook_endpoints",
        key("id"),
        column("url", sa.Text),
        column("secret", sa.Text),
        column("origin", sa.Text),
        column("position", sa.BigInteger),
        column("not_before", sa.BigInteger, null=True),
        column("sender", sa.Text, null=True),
        column("failures", sa.Integer),
        column("delivered_at", sa.BigInteger, null=True),
        column("error", sa.Text, null=True),
        column("error_at", sa.BigInteger, null=True),
        wide=True,
    )
    check = (
        f"WHEN passdown_format() IS NOT {_STORED}"
        " BEGIN SELECT RAISE(ABORT, 'another release of Passdown has upgraded the database'); END"
        if op.get_bind().dialect.name == "sqlite"
        else "FOR EACH STATEMENT EXECUTE FUNCTION require_format()"
    )
    op.execute(f"CREATE TRIGGER webhook_endpoints_format BEFORE UPDATE ON webhook_endpoints {check}")
