"""The worst moment for a silent partition, which the traffic seldom meets."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from passdown.server.eventstore.databases.urls import open_database
from passdown_domain.errors import Unavailable
from tests.faults.faults import REFUSAL_MAX, TAKEOVER_MAX
from tests.faults.network import Network
from tests.faults.sites import PATIENCE, FarCluster
from tests.support.waiting import until

_LOCK, _GATE = 1, 2
_ACKNOWLEDGED = 0.3  # Seconds. TCP holds an acknowledgement back for at most 0.2.


def hold_the_lock(node):
    """The answer fills the socket's buffer, so the database is never idle in this transaction."""
    with node.writing() as connection:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_GATE}), repeat('x', 10000000)")


async def many_reads(node):
    reads = [node.read(node.now) for _ in range(200)]
    return await asyncio.wait_for(asyncio.gather(*reads, return_exceptions=True), REFUSAL_MAX)


@pytest.mark.parametrize("database", ["partitioned"], indirect=True)
def test_both_ends_give_up_when_a_node_is_cut_off_as_it_awaits_a_long_answer(database):
    with (
        Network("operator", "node") as network,
        network.near.entered(),
        FarCluster(network) as cluster,
        closing(open_database(cluster.url(name="node"))) as node,
        ThreadPoolExecutor() as pool,
        closing(open_database(cluster.url())) as operator,
        operator.reading() as other,
    ):
        other.exec_driver_sql(f"SELECT pg_advisory_lock({_GATE})")
        holding = pool.submit(hold_the_lock, node)
        until(lambda: cluster.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'advisory'"), PATIENCE)
        time.sleep(_ACKNOWLEDGED)
        with network.cut("node"):
            other.exec_driver_sql(f"SELECT pg_advisory_unlock({_GATE})")
            assert all(isinstance(outcome, Unavailable) for outcome in asyncio.run(many_reads(node)))
            assert isinstance(holding.exception(REFUSAL_MAX), Unavailable)
            until(lambda: other.exec_driver_sql(f"SELECT pg_try_advisory_lock({_LOCK})").scalar(), TAKEOVER_MAX)
        until(lambda: not any(isinstance(outcome, Exception) for outcome in asyncio.run(many_reads(node))), PATIENCE)
