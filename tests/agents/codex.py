"""The Codex CLI, with a home of its own and nothing of this environment."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.agents import model

_SETTINGS = """\
model = "gpt-5.5"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"

[projects.{project}]
trust_level = "trusted"
"""


class Codex:
    """`project` is trusted, as its user would have answered at the first start."""

    def __init__(self, home, passdown_home, project):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this with `make test-agents`"
        self._program, self._project, self._approvals = os.environ["CODEX_UNDER_TEST"], project, ""
        self._settings = home / ".codex/config.toml"
        self._settings.parent.mkdir(parents=True)
        path = [Path(sys.executable).parent, *(Path(shutil.which(name)).parent for name in ("node", "git", "sh"))]
        self.environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, path)),
            "PASSDOWN_HOME": str(passdown_home),
            "PYTHONPYCACHEPREFIX": str(passdown_home.parents[1] / "compiled"),
        }

    def _configure(self, url):
        self._settings.write_text(_SETTINGS.format(url=url, project=json.dumps(str(self._project))) + self._approvals)

    def approve_hooks(self, folder):
        """What /hooks does: it notes the hash that Codex gives for each. Returns how many there were."""
        self._configure("http://127.0.0.1:1/unused")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([self._program, "app-server"], cwd=folder, env=self.environment, **pipes) as server:

            def ask(number, method, **params):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(each for each in map(json.loads, server.stdout) if each.get("id") == number)["result"]

            ask(1, "initialize", clientInfo={"name": "tests", "version": "1"})
            [found] = ask(2, "hooks/list", cwds=[str(folder)])["data"]
        assert (found["warnings"], found["errors"]) == ([], [])
        for hook in found["hooks"]:
            self._approvals += f'\n[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n'
        return len(found["hooks"])

    def run(self, folder, script):
        """`codex exec`, where nobody is there to approve anything."""
        with model.serving(script) as url:
            self._configure(url)
            command = [self._program, "exec", "--sandbox", "workspace-write", "Take the next piece of work."]
            subprocess.run(command, cwd=folder, env=self.environment, stdin=subprocess.DEVNULL, timeout=300, check=True)
