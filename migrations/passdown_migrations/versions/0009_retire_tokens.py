"""Stop a node of the first release at its first statement.

It would misread projections that have changed since, or fail on them with a 500. Each of its reads and writes starts by
looking up a token in `tokens`, which is now called `callers`. Without that table it answers 503 on SQLite. On
PostgreSQL it does so only for an error of the class that an unpopulated materialized view gives.
"""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.drop_table("tokens")
    if op.get_bind().dialect.name != "sqlite":
        op.execute(
            "CREATE MATERIALIZED VIEW tokens (workspace, key, since, state)"
            " AS SELECT text '', text '', bigint '0', bytea '' WITH NO DATA"
        )
