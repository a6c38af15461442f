"""Watching the claims that wait on a node."""

from passdown.server.features.leases.waiting_room import WaitingRoom
from tests.support.waiting import until


def in_line(app):
    """How many have been refused for now, and sleep."""
    rooms = app.node.service(WaitingRoom)._rooms._queues.copy().values()
    return sum(len(room.asleep) for room in rooms)


def wait_for(app, pool, client, resource, **asked):
    """Start a claim, and return once it waits."""
    before = in_line(app)
    claim = pool.submit(client.claim, resource, **{"wait_seconds": 30} | asked)
    until(lambda: in_line(app) > before)
    return claim
