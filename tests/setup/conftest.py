import socket

import pytest

from passdown.client import profiles
from tests.support.cli import Cli
from tests.support.handoffs import repository


@pytest.fixture
def shop(tmp_path, monkeypatch):
    root = repository(tmp_path)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def cli(lite, shop):
    """Commands as after the first start: the admin's profile is current, and the environment says nothing."""
    profiles.save("default", profiles.Profile(lite.url, lite.tokens["admin"], served=True))
    made = Cli(lite)
    made.environment = {}
    return made


@pytest.fixture
def unused_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"
