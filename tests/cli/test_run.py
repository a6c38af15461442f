"""`passdown run`, as a process of its own against a server on the real clock."""

import os
import select
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from passdown import Unreachable
from passdown.client.api.leases import Leases
from tests.support.cli import Cli
from tests.support.servers import ForkedServer, clean_environment

PASSDOWN = [sys.executable, "-m", "passdown"]
# A command and its child, both deaf to TERM. The child leaves the time at which it was last alive.
STUBBORN = "trap '' TERM; for _ in $(seq 999); do touch alive; sleep 0.02; done & echo $PASSDOWN_LEASE_ID; wait"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ForkedServer(tmp_path_factory.mktemp("server") / "home") as started:
        started.join("ada")
        yield started


@pytest.fixture
def resource(tmp_path):
    return f"name:{tmp_path.name}"


@pytest.fixture
def environment(server, home):
    return clean_environment(home=home, url=server.url, token=server.tokens["ada"])


@pytest.fixture
def start(environment, resource, tmp_path):
    with ExitStack() as running:

        def started(script, *options, prefix=()):
            words = ["sh", "-c", script] if isinstance(script, str) else script
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [*prefix, *PASSDOWN, "run", resource, *options, "--", *words]
            process = subprocess.Popen(command, env=environment, cwd=tmp_path, text=True, process_group=0, **pipes)
            running.enter_context(process)
            running.callback(process.kill)
            return process

        yield started


def line(process):
    return process.stdout.readline().strip()


def test_the_command_gets_its_lease_input_and_arguments_and_gives_its_status(server, start):
    process = start(["sh", "-c", 'echo $PASSDOWN_LEASE_ID $PASSDOWN_FENCE "$@"; cat; exit 7', "sh", "--json", "--"])
    said, noted = process.communicate("typed")
    lease_id, fence, *rest = said.split()
    lease = server.admin.get_lease(lease_id)
    assert (process.returncode, int(fence), rest) == (7, lease.fence, ["--json", "--", "typed"])
    assert lease.end_reason == "released"
    assert lease_id in noted


def test_the_lease_is_renewed_and_remembered_only_while_the_command_runs(server, start, home):
    process = start("echo $PASSDOWN_LEASE_ID; read _", "--ttl", "2s")
    lease_id = line(process)
    time.sleep(2.1)
    assert server.admin.get_lease(lease_id).active
    assert [file.stem for file in home.glob("leases/*/*")] == [lease_id]
    process.communicate("\n")
    assert (process.returncode, list(home.glob("leases/*/*"))) == (0, [])


def test_the_command_does_not_start_if_the_resource_is_held(server, start, resource):
    server.admin.claim(resource)
    process = start("echo started")
    said, noted = process.communicate()
    assert (process.returncode, said) == (3, "")
    assert "admin holds" in noted


def test_a_command_that_does_not_exist_gives_127_and_the_lease_back(server, start, resource):
    process = start(["./no-such-program"])
    assert "Could not run ./no-such-program" in process.communicate()[1]
    assert (process.returncode, server.admin.leases(resource=resource).items) == (127, [])


def test_the_command_must_follow_two_dashes(server):
    assert "after --" in Cli(server)("run", "name:a", "make", status=2).stderr


@pytest.mark.parametrize(("script", "status"), [("trap 'exit 9' TERM;", 9), ("", 128 + signal.SIGTERM)])
def test_a_signal_is_passed_on(server, start, script, status):
    process = start(f"{script} sleep 30 & echo $PASSDOWN_LEASE_ID; wait")
    lease_id = line(process)
    process.terminate()
    assert process.wait(20) == status
    assert server.admin.get_lease(lease_id).end_reason == "released"


def test_under_nohup_a_hangup_stays_ignored(start):
    process = start("kill -HUP $$ $PPID; sleep 0.2; echo alive", prefix=["nohup"])
    assert (process.communicate()[0], process.returncode) == ("alive\n", 0)


def test_what_the_command_leaves_running_is_stopped_before_the_release(start):
    process = start("trap '' TERM; sleep 30 &", "--ttl", "3s")
    assert process.wait(20) == 0
    assert select.select([process.stdout], [], [], 0)[0]


def test_a_revocation_stops_the_command_gently_first(server, start):
    process = start("trap 'echo tidied; exit' TERM; sleep 30 & echo $PASSDOWN_LEASE_ID; wait", "--ttl", "6s")
    server.admin.revoke_lease(line(process), "Stuck.")
    assert (line(process), process.wait(20)) == ("tidied", 3)
    assert "revoked" in process.stderr.read()


def test_a_command_that_reports_done_may_finish(start):
    process = start(f"{shlex.join(PASSDOWN)} status done >&2; sleep 4; echo finished", "--ttl", "4s")
    assert (process.communicate()[0], process.returncode) == ("finished\n", 0)


@pytest.mark.parametrize("fault", ["server paused", "run paused", "run killed"])
def test_the_whole_command_is_gone_before_the_lease_can_pass(server, start, fault, tmp_path):
    process = start(STUBBORN, "--ttl", "4s")
    lease_id = line(process)
    victim = server.process if fault == "server paused" else process
    os.kill(victim.pid, signal.SIGKILL if fault == "run killed" else signal.SIGSTOP)
    try:
        time.sleep(4.3)
    finally:
        os.kill(victim.pid, signal.SIGCONT)
    assert process.wait(20) == (-signal.SIGKILL if fault == "run killed" else 3)
    lease = server.admin.get_lease(lease_id)
    assert (tmp_path / "alive").stat().st_mtime < lease.expires_at.timestamp()
    assert select.select([process.stdout], [], [], 0)[0], "something of the command still has its output open"


class Shell:
    """An interactive bash on a terminal of its own."""

    def __init__(self, environment, folder):
        self.terminal, inner = os.openpty()
        login = "import os; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '--noediting', '-i'])"
        environment = environment | {"PS1": "ready> ", "HISTFILE": os.devnull}
        self.process = subprocess.Popen([sys.executable, "-c", login], stdin=inner, env=environment, cwd=folder)
        os.close(inner)
        self.unread = b""

    def type(self, text, then):
        os.write(self.terminal, text.encode())
        while then.encode() not in self.unread:
            assert select.select([self.terminal], [], [], 20)[0], self.unread
            self.unread += os.read(self.terminal, 4096)
        self.unread = self.unread.partition(then.encode())[2]

    def close(self):
        os.close(self.terminal)
        self.process.kill()
        self.process.wait()


@pytest.mark.parametrize("piped", ["", "| cat"])
def test_a_command_on_a_terminal_takes_input_and_can_be_suspended_and_interrupted(
    server, environment, resource, tmp_path, piped
):
    script = "echo $((6 * 7)); while read word; do echo got-$word; done"
    with closing(Shell(environment, tmp_path)) as shell:
        shell.type("set -o pipefail\n", then="ready> ")
        shell.type(f"{shlex.join([*PASSDOWN, 'run', '-q', resource, '--', 'sh', '-c', script])} {piped}\n", "42\r\n")
        shell.type("one\n", then="got-one")
        shell.type("\x1a", then="Stopped")
        shell.type("fg\n", then="done")
        shell.type("two\n", then="got-two")
        shell.type("\x03", then="ready> ")
        shell.type("echo status-$?\n", then="status-130")
    assert not server.admin.leases(resource=resource).items


def test_a_release_that_meets_a_restart_is_retried(server, start):
    process = start("echo $PASSDOWN_LEASE_ID; read _")
    lease_id = line(process)
    server.stop()
    print(file=process.stdin, flush=True)
    server.start()
    assert process.wait(30) == 0
    assert server.admin.get_lease(lease_id).end_reason == "released"


def test_a_lease_that_cannot_be_released_is_told_of_and_stays_known(server, resource, monkeypatch, caplog):
    def unreachable(*_):
        raise Unreachable("No answer.")

    ada = Cli(server, "ada")
    with monkeypatch.context() as outage:
        outage.setattr(Leases, "release", unreachable)
        ada("run", resource, "--", "true")
    assert f"passdown release {ada.json('release')['id']}" in caplog.text


STEP = "sh -c 'echo $$; exec sleep 30'"


def running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("wrapper", ["timeout 60", "env -i timeout 60", "setsid --wait"])
def test_a_step_in_another_process_group_does_not_outlive_a_term(start, wrapper):
    process = start(f"{wrapper} {STEP}; echo never", "--ttl", "10s")
    step = int(line(process))
    process.terminate()
    assert (process.wait(20), running(step)) == (128 + signal.SIGTERM, False)


def test_an_orphan_in_another_group_is_stopped_and_a_daemon_is_not(start):
    process = start(f"timeout 60 {STEP} & read _; setsid --fork {STEP}; read _", "--ttl", "10s")
    orphan = int(line(process))
    print(file=process.stdin, flush=True)
    daemon = psutil.Process(int(line(process)))
    print(file=process.stdin, flush=True)
    assert (process.wait(20), running(orphan), running(daemon.pid)) == (0, False, True)
    daemon.kill()


def test_a_bare_release_in_the_script_ends_the_scripts_own_lease(server, start, resource):
    passdown = shlex.join(PASSDOWN)
    process = start(f"{passdown} claim {resource}-inner && {passdown} release && {passdown} renew")
    process.communicate()
    assert (process.returncode, len(server.admin.leases(resource=f"{resource}-inner").items)) == (0, 0)
