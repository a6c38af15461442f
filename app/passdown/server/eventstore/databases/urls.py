"""From a URL to a database."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import exc, make_url

from passdown.server.eventstore.databases.base import CannotOpen, Database
from passdown.server.eventstore.databases.postgres import Postgres
from passdown.server.eventstore.databases.sqlite import Sqlite
from passdown_domain.clock import Instant


def open_database(url: str, clock: Callable[[], Instant] | None = None, *, create: bool = True) -> Database:
    """Open `sqlite:///PATH` or `postgresql://…`. A given clock stands in for the database's own."""
    try:
        if url.startswith("sqlite:///"):
            path = Path(url.removeprefix("sqlite:///"))
            if not create and not path.exists():
                raise CannotOpen(f"There is no database at {path}. Check PASSDOWN_HOME and PASSDOWN_DATABASE_URL.")
            return Sqlite(path, clock)
        if url.partition(":")[0].partition("+")[0] in ("postgresql", "postgres"):
            return Postgres(make_url(url), clock)
    except OSError as error:
        raise CannotOpen(f"Cannot create {error.filename}: {error.strerror}.") from None
    except (exc.ArgumentError, ValueError):
        pass
    raise CannotOpen("The database URL must be postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH.")
