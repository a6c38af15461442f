import pytest

from tests.support.operating import Site


@pytest.fixture
def site(database_url, home):
    """An empty database of each kind, with its operator."""
    return Site(database_url, home)


@pytest.fixture
def elsewhere(tmp_path):
    """Makes further sites, each on SQLite and with a home of its own."""
    return lambda name="other": Site(f"sqlite:///{tmp_path / name / 'passdown.db'}", tmp_path / name)
