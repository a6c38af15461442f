"""`passdown serve` with its default settings, on one node or several."""

import json
import re
from array import array
from collections import defaultdict
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing
from itertools import count

from sqlalchemy import select

from passdown.client.operations import new_key
from passdown.server.eventstore.databases.urls import open_database
from passdown.server.eventstore.tables import events
from tests.bench.handoffs import handoff
from tests.bench.load import CONNECTIONS_MAX, connected
from tests.bench.systems import CONTENDED_RESOURCES, RENEWED_AT_ONCE, TTL_SECONDS, System, Unfaithful, fresh_name
from tests.support.servers import ADMIN_TOKEN, ServerProcess

_SEQ, _ID = re.compile(rb'"seq":(\d+)'), re.compile(rb'"id":"(\w+)"')
_SUBJECT = re.compile(rb'"subject":"name:(\w+)"')


class Passdown(System):
    """Each connection is a participant of its own, and each write has an idempotency key as the client makes them."""

    def __init__(self, home, database_url=None, nodes=1):
        self.home, self.database_url = home, database_url or f"sqlite:///{home / 'passdown.db'}"
        self._servers = [ServerProcess(home, self.database_url) for _ in range(nodes)]
        self._leases, self._threads, self._numbers = {}, {}, count()
        self._many = {}
        self.acknowledged = defaultdict(lambda: array("q"))  # The `seq` of each write, by the type of its event.

    def __enter__(self):
        with ExitStack() as stack:
            self.processes = [stack.enter_context(server).process for server in self._servers]
            admin = self._servers[0].admin
            added = [admin.add_participant(f"agent-{number}", "member") for number in range(CONNECTIONS_MAX)]
            self._tokens, self._set_up_to = [each.token for each in added], added[-1].seq
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def connect(self, number):
        return connected(self._servers[number % len(self._servers)].port, self._tokens[number], number)

    async def claim(self, connection, name=None):
        return await self._claim(connection, name or fresh_name()) is not None

    async def claim_in_order(self, connection):
        return await self.claim(connection, b"%024x" % next(self._numbers))

    async def renew(self, connection):
        if connection.number not in self._leases:
            self._leases[connection.number] = _ID.search(await self._claim(connection, fresh_name()))[1]
        await self._write(connection, b"leases/%b/renew" % self._leases[connection.number], b"{}", "lease.renewed")
        return True

    async def renew_many(self, connection):
        if connection.number not in self._many:
            ids = [_ID.search(await self._claim(connection, fresh_name()))[1] for _ in range(RENEWED_AT_ONCE)]
            self._many[connection.number] = b'{"ids":["%b"]}' % b'","'.join(ids)
        status, answer = await connection.send(b"POST /api/leases/renew", self._many[connection.number], new_key())
        renewed = {int(seq) for seq in _SEQ.findall(answer)}
        assert (status, len(renewed)) == (200, RENEWED_AT_ONCE), (status, answer)
        self.acknowledged["lease.renewed"].extend(renewed)
        return True

    async def contend(self, connection, wait_seconds=0):
        # Dividing first puts the rivals for one name on different nodes.
        name = b"contended-%d" % (connection.number // len(self._servers) % CONTENDED_RESOURCES)
        if won := await self._claim(connection, name, wait_seconds):
            await self._write(connection, b"leases/%b/release" % _ID.search(won)[1], b"{}", "lease.released")
        return won is not None

    async def hand_over(self, connection):
        return await self.contend(connection, wait_seconds=30)

    async def post(self, connection):
        body = json.dumps({"body": handoff()}).encode()
        posted = await self._write(connection, b"topics/handoffs/posts", body, "thread.posted")
        self._threads[connection.number] = _ID.search(posted)[1]
        return True

    async def read(self, connection):
        if connection.number not in self._threads:
            await self.post(connection)
        status, answer = await connection.send(b"GET /api/threads/" + self._threads[connection.number])
        assert status == 200, (status, answer)
        return True

    def following(self, heard):
        """The follower is on the last node, and a lone writer on the first."""
        return self._stream(b"type=lease.granted", lambda line: (found := _SUBJECT.search(line)) and heard(found[1]))

    @asynccontextmanager
    async def idle_subscribers(self, count):
        """Feeds whose filters no event matches."""
        heard = []
        async with AsyncExitStack() as stack:
            for number in range(count):
                await stack.enter_async_context(self._stream(b"subject=name:idle-%d" % number, heard.append))
            yield
        assert not any(line.startswith(b"data:") for line in heard)

    def verify(self):
        """The servers are killed first, so the log has only what they had committed."""
        for server in self._servers:
            server.kill()
        stored = defaultdict(lambda: array("q"))
        query = select(events.c.type, events.c.seq).where(events.c.seq > self._set_up_to).order_by(events.c.seq)
        with closing(open_database(self.database_url)) as database, database.reading() as connection:
            for kind, seq in connection.execute(query):
                stored[kind].append(seq)
        for kind in {*stored, *self.acknowledged}:
            if stored[kind].tolist() != sorted(self.acknowledged[kind]):
                raise Unfaithful(
                    f"the log's {len(stored[kind]):,} events of the type {kind} are not "
                    f"the {len(self.acknowledged[kind]):,} that were acknowledged"
                )

    @asynccontextmanager
    async def _stream(self, query, listen):
        async with connected(self._servers[-1].port, ADMIN_TOKEN, listen=listen) as feed:
            status, answer = await feed.send(b"GET /api/events/stream?only_new=true&" + query)
            assert status == 200, (status, answer)
            yield

    def _claim(self, connection, name, wait_seconds=0):
        waiting = b',"wait_seconds":%d' % wait_seconds if wait_seconds else b""
        body = b'{"resource":"name:%b","ttl_seconds":%d%b}' % (name, TTL_SECONDS, waiting)
        return self._write(connection, b"leases", body, "lease.granted")

    async def _write(self, connection, path, body, event_type):
        """The answer, or None if another lease is in the way."""
        status, answer = await connection.send(b"POST /api/" + path, body, new_key())
        if status == 409 and b'"lease_held"' in answer:
            return None
        assert status in (200, 201), (status, answer)
        self.acknowledged[event_type].append(int(_SEQ.search(answer)[1]))
        return answer
