"""The client's commands where Python lacks what only POSIX has, as on Windows."""

import subprocess
import sys

from tests.support.servers import ADMIN_TOKEN, clean_environment
from tests.support.texts import HANDOFF

WITHOUT_POSIX = """
import importlib, os, pkgutil, signal, subprocess, sys
for name in "O_NOFOLLOW O_NONBLOCK O_DIRECTORY O_NOCTTY fchmod fchown getuid killpg setpgrp ctermid".split():
    delattr(os, name)
for name in "SIGHUP SIGQUIT SIGKILL SIGTSTP SIGUSR1 SIGUSR2 SIGWINCH SIGPIPE".split():
    delattr(signal, name)
sys.modules.update(termios=None, pty=None, resource=None)
import passdown.cli
for each in pkgutil.walk_packages(passdown.cli.__path__, "passdown.cli."):
    importlib.import_module(each.name)
from passdown.cli.main import passdown
from passdown.cli.spec_handoff.commands import main
passdown(["resume", sys.argv[1], "--target-repo", "."], standalone_mode=False)
sys.exit(main(["discover"]))
"""


def test_a_thread_is_resumed_and_what_needs_posix_says_so(lite, tmp_path):
    note = '---\nartifact_contract: "spec-handoff/v1"\ntitle: "Retry"\nsource_refs: ["a.py"]\n---\n\nThe long form.\n'
    thread = lite.admin.post(HANDOFF, artifact=lite.admin.publish(note.encode()).sha256)
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX, thread.id],
        env=clean_environment(url=lite.url, token=ADMIN_TOKEN),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ("The long form." in done.stdout, "use WSL" in done.stdout) == (True, True), done.stderr
    assert (done.returncode, done.stderr.count("\n"), "use WSL" in done.stderr) == (1, 1, True)
