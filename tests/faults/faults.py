"""The faults. Each prepares, yields, strikes, and undoes its harm. None counts until it is seen to have happened."""

import json
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from email.utils import parsedate_to_datetime

import httpx

from tests.faults.history import Exchange, now
from tests.faults.sites import PATIENCE
from tests.support.postgres import Cluster

_SKEW = 600
_WAL_BYTES = 4_000_000  # Just under the size at which SQLite starts its WAL over.
_OUTLASTS_LEASES = 2.5
# Seconds, with room for a busy machine. The product's own bounds are 5 and 20, and those of the kernel over a minute.
TAKEOVER_MAX = 45
REFUSAL_MAX = 45
# A write, a search, a read by key and a probe each have their own threads.
_ONE_OF_EACH = (
    ("claim", "/api/leases"),
    ("leases", "/api/leases"),
    ("lease", f"/api/leases/ls_{'0' * 20}"),
    ("ready", "/readyz"),
)


def kill(trial):
    node = trial.random.choice(trial.nodes)
    yield
    node.kill()
    node.start()


def kill_in_mid_batch(trial):
    node = trial.random.choice(trial.nodes)
    yield
    _pause_with_lock(trial, node)
    node.kill()
    node.start()


def pause_on_postgres(trial):
    """The other node must go on while this one is still paused."""
    node, other = trial.random.sample(trial.nodes, 2)
    yield
    _pause_with_lock(trial, node)
    trial.await_write_on(other, TAKEOVER_MAX)
    node.resume()


def pause_on_sqlite(trial):
    """Nothing can take a file's lock from a living process, so all writers wait for it."""
    node = trial.random.choice(trial.nodes)
    yield
    _pause_with_lock(trial, node)
    time.sleep(_OUTLASTS_LEASES)
    node.resume()


def drop_answers(trial):
    proxy, how_many = trial.random.choice(trial.nodes).proxy, trial.random.randint(5, 30)
    yield
    _drop(trial, proxy, b"POST /", how_many)


def cut_connections(trial):
    yield
    trial.until(trial.site.proxy.cut, "a connection to cut")


def cut_in_commit(trial):
    """The database commits, and the node never hears of it."""
    how_many = trial.random.randint(1, 5)
    yield
    _drop(trial, trial.site.proxy, b"COMMIT", how_many)


def restart_database(trial):
    """It stops with no checkpoint, so it starts by recovering from its WAL."""
    yield
    with _database_away(trial.site):
        trial.site.primary.stop()
        trial.site.primary.start()


def promote_standby(trial):
    site, old = trial.site, trial.site.primary
    standby = site.clusters.enter_context(Cluster(durable=True, follows=old))
    old.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
    old.sql("SELECT pg_reload_conf()")
    waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    trial.until(lambda: old.sql(waiting), "a commit to wait for the standby")
    # Once this commit returns, the standby also has all that was committed before it was synchronous.
    old.sql("SELECT pg_logical_emit_message(true, 'barrier', '')")
    yield
    with _database_away(site):
        old.stop()
        standby.promote()
        site.primary = standby


def skew_clock(trial):
    """A node starts again ten minutes ahead of the other or behind it, and stays so."""
    node, other = trial.random.sample(trial.nodes, 2)
    node.set_clock(0 if other.skew else trial.random.choice([-_SKEW, _SKEW]))
    yield
    node.kill()
    node.start()
    one, two = (parsedate_to_datetime(_get(each, "/healthz").headers["date"]) for each in trial.nodes)
    assert abs((one - two).total_seconds()) > _SKEW * 0.9, f"the nodes' clocks show {one} and {two}"


def fill_disk_of_postgres(trial):
    """PostgreSQL shuts down when it cannot write its WAL, so it has to be started again."""
    primary = trial.site.primary
    yield
    primary.fill_disk()
    _await_refusals(trial)
    with _database_away(trial.site):
        if primary.running:
            with suppress(subprocess.CalledProcessError):  # It may get there first.
                primary.stop()
        primary.start()


def fill_disk_of_sqlite(trial):
    """The limit falls somewhere inside the WAL, so that a commit may be written in part."""
    room, seconds = trial.random.randrange(_WAL_BYTES), trial.random.uniform(0.1, 1.5)
    yield
    with ExitStack() as healing:
        for node in trial.nodes:
            before = resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
            healing.callback(resource.prlimit, node.process.pid, resource.RLIMIT_FSIZE, before)
        _await_refusals(trial)
        time.sleep(seconds)


def second_writer(trial):
    """An operator's command appends to the same log, beside the two servers."""
    yield
    exchange = Exchange("spare", f"recover-{len(trial.recoveries)}", "recover", None, {}, now())
    done = trial.site.command("admin", "recover", "--name", "spare")
    assert done.returncode == 0, done.stdout + done.stderr
    exchange.ended, exchange.status, exchange.answer = now(), 200, {"seq": json.loads(done.stdout)["seq"]}
    trial.history.exchanges.append(exchange)


def partition_with_the_lock(trial):
    """The other node must go on, and this one must refuse. The database must not keep its connections for it."""
    (node, other), primary = trial.random.sample(trial.nodes, 2), trial.site.primary
    trial.until(lambda: _listens(primary, node), f"{node.name} to listen for hints")
    yield
    _pause_with_lock(trial, node)
    with trial.site.network.cut(node.name), ThreadPoolExecutor() as pool:
        node.resume()
        refusals = [pool.submit(_must_refuse, trial, node, *request) for request in _ONE_OF_EACH]
        trial.await_write_on(other, TAKEOVER_MAX)
        for refusal in refusals:
            refusal.result()
        trial.until(lambda: not primary.queries_of(node.name), "the database to let the node go", TAKEOVER_MAX)
    trial.until(lambda: _listens(primary, node), f"{node.name} to listen for hints again")
    trial.until(lambda: _get(node, "/readyz").is_success, f"{node.name} to be ready")


def brief_partition(trial):
    """It heals before either end gives up, so what was sent meanwhile arrives late."""
    node, seconds = trial.random.choice(trial.nodes), trial.random.uniform(0.5, 2.5)
    yield
    with trial.site.network.cut(node.name):
        time.sleep(seconds)


def partition_from_clients(trial):
    """The node hears nothing of those who give up, and gets their requests late."""
    node, other = trial.random.sample(trial.nodes, 2)
    yield
    start = now()
    with trial.site.network.near.dropping(f"tcp dport {node.port}", f"tcp sport {node.port}"):
        trial.await_exchanges(3, lambda each: each.node == node.name and each.status is None, "clients to give up")
        trial.await_write_on(other)
    trial.history.silences.append((node.name, start, now()))


# Each fault, and how often it comes in one round of a long run. The slow ones come least often.
FAULTS = {
    "postgres": {
        "kill": (kill, 1),
        "kill in mid-batch": (kill_in_mid_batch, 1),
        "pause with the lock": (pause_on_postgres, 1),
        "dropped answers": (drop_answers, 5),
        "cut connections": (cut_connections, 5),
        "cut in COMMIT": (cut_in_commit, 5),
        "database restart": (restart_database, 1),
        "standby promoted": (promote_standby, 1),
        "skewed clock": (skew_clock, 1),
        "full disk": (fill_disk_of_postgres, 1),
    },
    "partitioned": {
        "partition with the lock": (partition_with_the_lock, 1),
        "brief partition": (brief_partition, 2),
        "partition from the clients": (partition_from_clients, 1),
    },
    "sqlite": {
        "kill": (kill, 1),
        "kill in mid-batch": (kill_in_mid_batch, 2),
        "pause with the lock": (pause_on_sqlite, 1),
        "dropped answers": (drop_answers, 6),
        "full disk": (fill_disk_of_sqlite, 5),
        "second writer": (second_writer, 1),
    },
}


def _pause_with_lock(trial, node):
    def caught():
        node.pause()
        time.sleep(0.02)  # For what it has already sent to arrive.
        if trial.site.holds_lock(node):
            return True
        node.resume()
        return False

    trial.until(caught, f"{node.name} to be paused with the lock")


def _get(node, path):
    return httpx.get(node.url + path, verify=False, timeout=PATIENCE)


def _listens(primary, node):
    return "LISTEN passdown" in primary.queries_of(node.name)


def _must_refuse(trial, node, kind, path):
    with closing(trial.probe.twin(REFUSAL_MAX)) as client:
        key = client.new_key()
        claim = {"resources": [f"name:{key}"], "ttl_seconds": client.marked(1)} if kind == "claim" else None
        status = client.send(node, key, kind, path, claim).status
    assert status == 503, f"{node.name} is cut off, and answered {path} with {status} in {REFUSAL_MAX} seconds"


def _drop(trial, proxy, marker, how_many):
    enough, proxy.doomed = proxy.dropped + how_many, marker
    trial.until(lambda: proxy.dropped >= enough, "answers to be dropped")
    proxy.doomed = None


def _await_refusals(trial):
    trial.await_exchanges(10, lambda each: each.status == 503, "the full disk to refuse writes")


@contextmanager
def _database_away(site):
    """While it is down its port is free, and nothing must be sent to whoever takes that."""
    site.proxy.target = None
    yield
    site.proxy.target = site.primary.port
