import gc
import importlib.util
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import postgres
from tests.support.servers import App, Clock, migrate
from tests.support.shared import unavailable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts a background job with SIGINT ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(20_000)  # As in a server. At the default, collections take a tenth of the time.


def pytest_collection_finish():
    gc.freeze()  # What has been imported lives for ever, and no collection need search it.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI nothing may be skipped, for whatever reason."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the settings, the profiles or the data of whoever runs it, nor that make runs it."""
    for name in [name for name in os.environ if name.startswith(("PASSDOWN_", "MAKE"))]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("user") / "home"
    monkeypatch.setenv("PASSDOWN_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def cluster():
    if not postgres.programs() or not importlib.util.find_spec("psycopg"):
        unavailable("PostgreSQL's server programs (initdb, pg_ctl) were not found, so its tests did not run")
    with postgres.Cluster() as started:
        yield started


@pytest.fixture(scope="session")
def migrated(cluster):
    """The name of a PostgreSQL database that has the tables and no workspace, to use as a template."""
    url = cluster.new_database()
    migrate(url)
    return url.rpartition("/")[2]


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path_factory):
    """An empty database of each kind."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('data') / 'passdown.db'}"
        return
    cluster = request.getfixturevalue("cluster")
    # Under `app`, no test can see the database before it is migrated.
    url = cluster.new_database(request.getfixturevalue("migrated") if "app" in request.fixturenames else "template1")
    yield url
    cluster.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def app(database_url, clock):
    """A server on each database."""
    with App(database_url, clock) as started:
        yield started


@pytest.fixture
def lite(tmp_path_factory, clock):
    """A server on SQLite alone, for what no database could affect."""
    with App(f"sqlite:///{tmp_path_factory.mktemp('data') / 'passdown.db'}", clock) as started:
        yield started
