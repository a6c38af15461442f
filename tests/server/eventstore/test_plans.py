"""What PostgreSQL's planner makes of the statements that run all the time."""

import asyncio
import re

import pytest

from passdown.server.features.leases.commands import claim_lease
from passdown.server.runtime.context import create_context
from passdown.wire.leases import NewLease
from tests.support.servers import ADMIN_TOKEN, App, Clock
from tests.support.statements import recorded


def most_rows(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return max([own, *map(most_rows, plan.get("Plans", ()))])


@pytest.mark.parametrize("analyzed_at", [None, 1, 1000])
def test_neither_a_claim_nor_upkeep_reads_all_of_a_workspace_that_is_newer_than_the_statistics(
    cluster, analyzed_at, monkeypatch
):
    with App(cluster.new_database(), Clock()) as app:

        async def claim(token, numbers):
            calls = {number: await create_context(app.node, token, f"key-{number}") for number in numbers}
            await asyncio.gather(*(claim_lease(calls[n], NewLease(resource=f"name:{n}")) for n in numbers))

        if analyzed_at:
            app.run(claim(ADMIN_TOKEN, range(analyzed_at)))
            with app.database.writing() as connection:
                connection.exec_driver_sql("ANALYZE")
        newer = app.admin.add_workspace("newer").token
        app.run(claim(newer, range(1000)))

        sent = recorded(monkeypatch, app.database._reader, app.database._writer)
        app.run(claim(newer, range(1000, 1004)))
        app.sweep()
        reads = [each for each in sent if each[0].startswith("SELECT") and "FROM" in each[0]]
        read_from = set(re.findall(r"FROM (\w+)", " ".join(statement for statement, _ in reads)))
        assert read_from >= {"heads", "callers", "answers", "slots", "leases"}
        with app.database.writing() as connection:
            for statement, parameters in reads:
                [[[plan]]] = connection.exec_driver_sql(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters)
                assert most_rows(plan["Plan"]) < 20, statement
