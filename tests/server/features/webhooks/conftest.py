import socket
from ipaddress import ip_address

import anyio
import pytest

from passdown.server.features.webhooks import transport
from tests.server.features.webhooks.receivers import Receiver
from tests.support.servers import App

ALLOWING = {"PASSDOWN_WEBHOOK_ALLOW": "127.0.0.1"}


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """A stand-in resolver, which knows the names that a test gives it. All of them lead to loopback."""
    known = {"127.0.0.1": ["127.0.0.1"]}

    def resolve(host):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, f"{host} is not known")
        found = [ip_address(each) for each in known[host]]
        assert all(each.is_loopback for each in found)
        return found

    monkeypatch.setattr(transport, "resolve", resolve)
    return known


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Even if the guard were broken, a server could look up no name and connect to nothing else."""
    connect = anyio.connect_tcp

    def connect_to_loopback(remote_host, **rest):
        assert ip_address(remote_host).is_loopback
        return connect(remote_host, **rest)

    monkeypatch.setattr(anyio, "connect_tcp", connect_to_loopback)


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def app(database_url, clock):
    with App(database_url, clock, ALLOWING) as started:
        yield started


@pytest.fixture
def lite(tmp_path, clock):
    with App(f"sqlite:///{tmp_path / 'passdown.db'}", clock, ALLOWING) as started:
        yield started
