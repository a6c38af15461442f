"""From a URL to a database."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, exc, make_url

from passdown.server.eventstore.databases.base import CannotOpen, Database
from passdown.server.eventstore.databases.postgres import Postgres
from passdown.server.eventstore.databases.sqlite import Sqlite
from passdown_domain.clock import Instant

_HOSTS = re.compile(r"[^/]*//(?:[^:/]*(?::[^@]*)?@)?([^/?]*)")
_PORT = re.compile(r":(\d*)\Z")


def open_database(url: str, clock: Callable[[], Instant] | None = None, *, create: bool = True) -> Database:
    """Open `sqlite:///PATH` or `postgresql://…`. A given clock stands in for the database's own."""
    try:
        if url.startswith("sqlite:///"):
            return Sqlite(_sqlite_path(url, create), clock)
        if url.partition(":")[0].partition("+")[0] in ("postgresql", "postgres"):
            return Postgres(_postgres_url(url), clock)
    except OSError as error:
        raise CannotOpen(
            f"Cannot use {error.filename}: {error.strerror}. Set PASSDOWN_HOME, or the path in "
            "PASSDOWN_DATABASE_URL, to a folder that this user can write."
        ) from None
    except (exc.ArgumentError, ValueError):
        pass
    raise CannotOpen("PASSDOWN_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH.")


def _sqlite_path(url: str, create: bool) -> Path:
    path = Path(url.removeprefix("sqlite:///"))
    if str(path) == ":memory:":
        raise CannotOpen("A database in memory would lose every write. Name a file in PASSDOWN_DATABASE_URL.")
    if not create and not path.exists():
        raise CannotOpen(f"There is no database at {path}. Check PASSDOWN_HOME and PASSDOWN_DATABASE_URL.")
    return path


def _postgres_url(url: str) -> URL:
    """libpq takes several hosts, or a socket's folder, where the host stands. SQLAlchemy takes them in the query."""
    found = _HOSTS.match(url)
    if found and "@" in found[1]:  # The rest of the password would be shown as the name of a host.
        raise CannotOpen("In PASSDOWN_DATABASE_URL, write an @ in the password as %40.")
    if not found or not re.search("[,%]", found[1]):
        return make_url(url)
    hosts = found[1].split(",")
    query = {
        "host": ",".join(unquote(_PORT.sub("", host).strip("[]")) for host in hosts),
        "port": ",".join("".join(_PORT.findall(host)) for host in hosts),
    }
    if len(hosts) > 1:
        query["target_session_attrs"] = "read-write"  # A standby is of no use to a node.
    rest = make_url(url[: found.start(1)] + url[found.end(1) :])
    return rest.set(query={**query, **rest.query})
