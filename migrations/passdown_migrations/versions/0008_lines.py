"""The line of waiting claims, which all nodes share."""

from passdown_migrations.columns import view

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    view("lines")
