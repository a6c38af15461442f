"""The released versions, taken from git and run as processes of their own.

Each has a folder here that is named after its commit, with what only its code can run or say:

- `populate.py` fills a database with every type of event,
- `use_client.py` runs every operation of its client,
- `surface.json` lists what it offered. `python -m tests.promises.record COMMIT` writes it.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.support.servers import ServerProcess, clean_environment
from tests.support.shared import unavailable

RELEASES = ["af3964a"]

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]

_PACKAGES = {"app": "passdown", "domain": "passdown_domain", "migrations": "passdown_migrations"}


class Source:
    """A tree of Passdown's source, which this environment's Python runs in place of the installed one."""

    def __init__(self, root):
        self.root = root
        self.variables = {"PYTHONPATH": os.pathsep.join(str(root / folder) for folder in (*_PACKAGES, "."))}

    def python(self, *arguments, cwd=None, stdin="", **settings):
        """Run Python, which must succeed, and return its output. `settings` are `PASSDOWN_` variables."""
        done = subprocess.run(
            [sys.executable, "-P", *map(str, arguments)],
            env=clean_environment(**settings) | self.variables,
            cwd=cwd or self.root,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def passdown(self, *arguments, **settings):
        return self.python("-m", "passdown", *arguments, **settings)

    def server(self, home, database_url=None, **settings):
        """A `ServerProcess` of this source, not yet started. Its clients are today's."""
        server = ServerProcess(home, database_url, **settings)
        server.environment |= self.variables
        return server


TODAY = Source(ROOT)


@cache
def released(commit):
    """The source of a release, unpacked once for each run of the tests."""
    present = ["git", "cat-file", "-e", f"{commit}^{{commit}}"]
    if not shutil.which("git") or subprocess.run(present, cwd=ROOT, capture_output=True).returncode:
        unavailable(f"the released commit {commit} is absent, or git is. Use a clone with its whole history")
    root = Path(tempfile.mkdtemp(prefix=f"passdown-{commit}-")).resolve()
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], input=archive, cwd=root, check=True)

    source = Source(root)
    source.variables["PYTHONDONTWRITEBYTECODE"] = ""  # Or each process would compile the copy again.
    # Today's code is installed in the same environment. Were it imported, every test would compare it with itself.
    script = "import sys\nfor name in sys.argv[1:]: print(*__import__(name).__path__)"
    imported = source.python("-c", script, *_PACKAGES.values()).splitlines()
    assert imported == [str(root / folder / package) for folder, package in _PACKAGES.items()]
    return source
