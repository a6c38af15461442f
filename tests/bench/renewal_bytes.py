"""How much a database grows for each renewal that has no idempotency key. It exits with 1 if the target is missed."""

import argparse
import sys
import tempfile

from tests.bench.report import table
from tests.support.postgres import Cluster
from tests.support.servers import App

TARGET_BYTES = 1024
LEASES = 4

KINDS = {
    "one name": lambda agent, lease: [f"name:deploy-{lease}"],
    "32 paths": lambda agent, lease: [f"path:services/billing-{lease}/src/retries/policy_{n}.py" for n in range(32)],
    "32 threads": lambda agent, lease: [f"thread:{agent.add(f'Piece {lease}.{n}').id}" for n in range(32)],
}


def measure(app, kind, renewals):
    agent, http = app.join("build-agent"), app.http("build-agent")
    leases = [agent.claim(KINDS[kind](agent, number), ttl_seconds=3600) for number in range(LEASES)]
    before = _size(app)
    for _ in range(renewals // LEASES):
        assert not http.post("/api/leases/renew", json={"ids": [each.id for each in leases]}).json()["lost"]
    return (_size(app) - before) / renewals


def _size(app):
    """The tables and their indexes. PostgreSQL first frees its replaced rows, as it would by itself in time."""
    if app.database_url.startswith("sqlite"):
        with app.database.reading() as connection:
            return connection.exec_driver_sql(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).scalar()
    import psycopg

    with psycopg.connect(app.database_url, autocommit=True) as connection:
        connection.execute("VACUUM FULL leases, threads, heads")
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]


def main(arguments=None):
    parser = argparse.ArgumentParser("tests.bench.renewal_bytes", description=__doc__)
    parser.add_argument("--renewals", type=int, default=4000)
    renewals, rows = parser.parse_args(arguments).renewals, []
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster:
        for number, kind in enumerate(KINDS):
            with App(f"sqlite:///{folder}/{number}.db") as lite, App(cluster.new_database()) as postgres:
                rows.append((kind, *(round(measure(each, kind, renewals)) for each in (lite, postgres))))
    table(f"Bytes for a renewal (target: {TARGET_BYTES})", ("the lease holds", "SQLite", "PostgreSQL"), rows)
    return int(any(max(sizes) > TARGET_BYTES for _, *sizes in rows))


if __name__ == "__main__":
    sys.exit(main())
