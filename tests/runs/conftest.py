import os

import pytest

from tests.support.handoffs import git, repository


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path)


@pytest.fixture
def clone(tmp_path):
    def cloned(source, name="clone", *options):
        git(tmp_path, "clone", "-q", "--template=", "--no-local", *options, source, name)
        return tmp_path / name

    return cloned
