"""A database's fault as its operator is told of it: one line, with the cause and what to do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from passdown.server.eventstore.databases.base import Database, StorageFault
from passdown.server.eventstore.databases.sqlite import Sqlite
from passdown_domain.errors import Unavailable
from passdown_domain.text import one_line

# By the message, since libpq gives no SQLSTATE for a failure to connect. The first that matches is taken.
_FOR_POSTGRES = {
    "invalid connection option": "Remove that option from PASSDOWN_DATABASE_URL. PgBouncer needs none.",
    "(bad|invalid) .*value|invalid port": "Correct that value in PASSDOWN_DATABASE_URL.",
    "authentication failed|no password supplied|role .* does not exist|not permitted to log in": (
        "Check the user and the password in PASSDOWN_DATABASE_URL."
    ),
    "pg_hba.conf": "Admit this machine and user in PostgreSQL's pg_hba.conf.",
    "database .* does not exist|no such database": "Make it with `createdb`, or correct PASSDOWN_DATABASE_URL.",
    "SSL|certificate": "Check `sslmode` and `sslrootcert` in PASSDOWN_DATABASE_URL.",
    "permission denied for schema|no schema has been selected": (
        "The user needs a schema in which it may create tables: GRANT USAGE, CREATE ON SCHEMA public TO that user."
    ),
    "permission denied|must be owner": "Connect as the user that owns the database and Passdown's tables.",
    "read-only": "Name a primary that takes writes in PASSDOWN_DATABASE_URL.",
    "too many|connection slots": "Close other connections, or raise PostgreSQL's limit on them.",
    "No space left": "Make room on the database's disk.",
    "already exists": "Give Passdown a database of its own.",
    "": "Check that PostgreSQL is running where PASSDOWN_DATABASE_URL says, and try again.",
}
_FOR_SQLITE = {
    "not a database|malformed": (
        "Check PASSDOWN_DATABASE_URL. If the file is damaged, move it aside and run `passdown restore` on a backup."
    ),
    "unable to open|readonly": (
        "It must be a file that this user can write, in a folder that this user can write, even for a backup."
    ),
    "locked|another writer": "Close the program that is writing to it, and try again.",
    "": "Check that its disk is sound and has room, and try again.",
}


@contextmanager
def explained(database: Database) -> Iterator[None]:
    """For a command that opens the database itself. A client is told to retry instead, and never the cause."""
    try:
        yield
    except StorageFault as fault:
        raise _with_remedy(database, fault.cause) from None
    except exc.ProgrammingError as error:
        raise _with_remedy(database, str(error.orig)) from None


def _with_remedy(database: Database, cause: str) -> Unavailable:
    name, remedies = (database.path, _FOR_SQLITE) if isinstance(database, Sqlite) else ("PostgreSQL", _FOR_POSTGRES)
    # Of several hosts, the one that answered has the most to say.
    causes = [line.removeprefix("- ") for line in cause.strip().splitlines()] or ["no cause was given"]
    line, remedy = next((line, remedy) for sign, remedy in remedies.items() for line in causes if re.search(sign, line))
    return Unavailable(one_line(f"Cannot use {name}: {line.rstrip('.')}. {remedy}"))
