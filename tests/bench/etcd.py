"""One etcd member on loopback, with its default settings, over its HTTP gateway."""

import re
import shutil
import subprocess
from base64 import b64decode, b64encode
from contextlib import asynccontextmanager, suppress

import httpx

from tests.bench.handoffs import handoff
from tests.bench.load import connected
from tests.bench.systems import CONTENDED_RESOURCES, TTL_SECONDS, System, Unfaithful, fresh_name
from tests.support.postgres import free_port
from tests.support.waiting import until

_CREATE_IF_ABSENT = (
    b'{"compare":[{"key":"%b","target":"CREATE","create_revision":0}],'
    b'"success":[{"request_put":{"key":"%b","value":"YWdlbnQ=","lease":"%b"}}]}'
)
_EVERYTHING = {"key": "AA==", "range_end": "AA=="}
_ID, _KEY = re.compile(rb'"ID":"(\d+)"'), re.compile(rb'"key":"([^"]+)"')


def installed():
    return shutil.which("etcd") is not None


class Etcd(System):
    """It has no judge and no threads, so a post is a put of the same text, and a read a get of one."""

    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self._leases, self._texts, self._keys, self._revision = {}, {}, 0, 1

    def __enter__(self):
        clients, peers = (f"http://127.0.0.1:{port}" for port in (self._port, free_port()))
        addresses = {
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        command = ["etcd", f"--data-dir={self._folder}", *(f"--{name}={value}" for name, value in addresses.items())]
        self.processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL)]
        self._http = httpx.Client(base_url=clients, trust_env=False, timeout=60)
        try:
            self.version = until(self._version)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._http.close()
        self.processes[0].kill()
        self.processes[0].wait()

    def _version(self):
        assert self.processes[0].poll() is None, "etcd did not start"
        with suppress(httpx.TransportError):
            return self._http.get("/health").is_success and self._http.get("/version").json()["etcdserver"]

    def connect(self, number):
        return connected(self._port, number=number)

    async def claim(self, connection, name=None):
        return await self._create(connection, name or fresh_name(), await self._grant(connection))

    async def claim_on_one_lease(self, connection):
        return await self._create(connection, fresh_name(), await self._own_lease(connection))

    async def renew(self, connection):
        answer = await self._call(connection, b"lease/keepalive", b'{"ID":"%b"}' % await self._own_lease(connection))
        return b'"TTL"' in answer

    async def contend(self, connection):
        name = b"contended-%d" % (connection.number % CONTENDED_RESOURCES)
        if not await self._create(connection, name, await self._own_lease(connection)):
            return False
        assert b'"deleted":"1"' in await self._call(connection, b"kv/deleterange", b'{"key":"%b"}' % b64encode(name))
        self._keys, self._revision = self._keys - 1, self._revision + 1
        return True

    async def post(self, connection):
        key = self._texts[connection.number] = b64encode(fresh_name())
        await self._call(connection, b"kv/put", b'{"key":"%b","value":"%b"}' % (key, b64encode(handoff().encode())))
        self._keys, self._revision = self._keys + 1, self._revision + 1
        return True

    async def read(self, connection):
        if connection.number not in self._texts:
            await self.post(connection)
        return b'"value"' in await self._call(connection, b"kv/range", b'{"key":"%b"}' % self._texts[connection.number])

    @asynccontextmanager
    async def following(self, heard):
        def listen(line):
            for key in _KEY.findall(line):
                heard(b64decode(key))

        async with connected(self._port, listen=listen) as watch:
            await self._call(watch, b"watch", b'{"create_request":{"key":"AA==","range_end":"AA=="}}')
            yield

    def verify(self):
        found = self._http.post("/v3/kv/range", json=_EVERYTHING | {"count_only": True}).json()
        stored = int(found.get("count", 0)), int(found["header"]["revision"])
        if stored != (self._keys, self._revision):
            raise Unfaithful(f"etcd has {stored} keys and revisions, and acknowledged {self._keys, self._revision}")

    async def _call(self, connection, method, body):
        status, answer = await connection.send(b"POST /v3/" + method, body)
        assert status == 200, (status, answer)
        return answer

    async def _grant(self, connection):
        return _ID.search(await self._call(connection, b"lease/grant", b'{"TTL":%d}' % TTL_SECONDS))[1]

    async def _own_lease(self, connection):
        if connection.number not in self._leases:
            self._leases[connection.number] = await self._grant(connection)
        return self._leases[connection.number]

    async def _create(self, connection, name, lease):
        key = b64encode(name)
        created = b'"succeeded":true' in await self._call(connection, b"kv/txn", _CREATE_IF_ABSENT % (key, key, lease))
        self._keys, self._revision = self._keys + created, self._revision + created
        return created
