"""A released client, with its own types, works against today's server."""

import json

import pytest

from tests.promises.releases import FOLDER, RELEASES, TODAY, released


@pytest.mark.parametrize("commit", RELEASES)
def test_every_operation_of_a_released_client_works(commit, home):
    source = released(commit)
    with TODAY.server(home) as server:
        script = FOLDER / commit / "use_client.py"
        report = json.loads(source.python(script, home=home, url=server.url, token=server.tokens["admin"]))
    assert "claim" in report["operations"]
    assert report["exercised"] == report["operations"]
