"""The guide is followed from its own page, by real processes: a server behind Caddy, and two machines that use it.

Each machine is a home folder. Only the addresses are replaced: the server's by loopback, and the repository's by a
folder.
"""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.support.handoffs import commit, git, repository
from tests.support.manual import play
from tests.support.postgres import free_port
from tests.support.shared import ROOT, unavailable
from tests.support.waiting import until

MACHINE_OF = {"server": "yours", "proxy": "yours", "you": "yours", "agent-1": "yours", "agent-2": "yours", "bo": "bos"}


class Terminals:
    """Each prompt of the page is a terminal, with a machine and a current folder."""

    def __init__(self, folder, origin, running):
        self.folder, self.running, self.port, self.tls_port = folder, running, free_port(), free_port()
        self.addresses = {
            "git@example.org:acme/shop.git": str(origin),
            "7277": str(self.port),
            "passdown.example.org": f"localhost:{self.tls_port}",
        }
        self.folders = {prompt: folder / machine for prompt, machine in MACHINE_OF.items()} | {"proxy": ROOT}
        self.trusted = {}
        for machine in set(MACHINE_OF.values()):
            (folder / machine).mkdir()
            (folder / machine / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n")

    def run(self, prompt, command, token):
        for shown, real in self.addresses.items():
            command = command.replace(shown, real)
        if prompt in ("server", "proxy"):
            return self.start(prompt, command)
        here = self.folder / "pwd"
        done = subprocess.run(
            ["bash", "-ec", f"{command}\npwd > {here}"],
            input=token if "passdown login" in command else "",  # It is pasted at the prompt.
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **self.settings(prompt),
        )
        if done.returncode == 0:
            self.folders[prompt] = Path(here.read_text().strip())
        return done.returncode, done.stdout.replace(f"localhost:{self.tls_port}", "passdown.example.org")

    def settings(self, prompt):
        environment = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder / MACHINE_OF[prompt]),
            "PASSDOWN_BIND": "127.0.0.1",
            "PASSDOWN_HTTP_PORT": str(free_port()),
        }
        return {"cwd": self.folders[prompt], "env": environment | self.trusted}

    def start(self, prompt, command):
        log = self.running.enter_context((self.folder / f"{prompt}.log").open("w"))
        process = subprocess.Popen(
            ["bash", "-c", f"exec env {command}"], stdout=log, stderr=log, **self.settings(prompt)
        )
        self.running.enter_context(process)
        self.running.callback(process.kill)
        until(self.serving if prompt == "server" else self.certified, 60)
        return 0, Path(log.name).read_text()

    def serving(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False).is_success

    def certified(self):
        """For `localhost`, Caddy is its own certificate authority, which both machines then trust."""
        caddy = self.folder / "yours/.local/share/caddy"
        if any(caddy.glob("certificates/**/localhost.crt")):
            self.trusted = {"SSL_CERT_FILE": str(next(caddy.glob("**/root.crt")))}
        return self.trusted


def test_the_guide_takes_a_team_from_nothing_to_reviewed_work(tmp_path):
    if not shutil.which("caddy"):
        unavailable("caddy is not installed")
    seed, origin = repository(tmp_path), tmp_path / "shop.git"
    commit(seed, {"Makefile": "test:\n\t@echo 212 passed\n", "src/carts/store.py": "", "src/search/index.py": ""})
    git(tmp_path, "clone", "--quiet", "--bare", seed, origin)
    with ExitStack() as running:
        play("docs/guide.md", Terminals(tmp_path, origin, running).run)
    assert "KEEP_DAYS = 30" in git(origin, "show", "main:src/carts/store.py")
