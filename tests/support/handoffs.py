"""Sample handoffs, real git repositories and a way to run `spec-handoff`."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from passdown.cli.spec_handoff.commands import main
from passdown_domain.artifacts.format import render
from passdown_domain.artifacts.payload import validate

CREATED_AT = "2026-03-04T05:06:07.089Z"
NOTE = """\
# Billing retry: stop double charges

## Goal

Make the café's retry idempotent.

## Done so far

Added a key in `src/retry.py:12`.

```sh
# Next: not a heading
pytest -q
```

## Blockers

The sandbox account has expired.

## Next steps

Replay the timeout.
"""


def payload(**changes):
    return {
        "title": "Billing retry",
        "summary": "Stop double charges.",
        "keywords": ["billing", "retry"],
        "cwd": "/srv/shop",
        "resume_focus": "Replay the timeout.",
        "source_refs": ["src/retry.py"],
        "freshness": ["Tests passed today."],
        "limitations": ["Not tried in the sandbox."],
        "sections": [{"heading": "Progress", "body": "Added a key."}],
    } | changes


def artifact(created_at=CREATED_AT, **changes):
    return render(validate(payload(**changes)), created_at)


def store(root, name, content):
    path = root / ".spec-first/workflows/spec-handoff" / root.name / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=root, env=environment, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit(root, files):
    """Commit the files, deleting those whose text is None, and return the commit's id."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink() if text is None else (root / name).write_text(text)
    git(root, "add", "--", *files)
    git(root, "commit", "-qm", "Change")
    return git(root, "rev-parse", "HEAD")


def repository(parent):
    root = parent / "shop"
    root.mkdir()
    git(root, "init", "-q", "-b", "main", "--template=")
    commit(root, {"src/retry.py": "one\n", "src/old.py": "old\n", "README.md": "Shop\n"})
    return root


def snapshot(root):
    """Every path below a folder, `.git` included, with its mode, time and bytes."""
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [root, *root.rglob("*")]
    }


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def spec_handoff(*arguments, stdin=b""):
    out, err = io.StringIO(), io.StringIO()
    piped = io.TextIOWrapper(io.BytesIO(stdin))
    with redirect_stdout(out), redirect_stderr(err), mock.patch.object(sys, "stdin", piped):
        status = main([str(each) for each in arguments])
    return Run(status, out.getvalue(), err.getvalue())


def write(root, *flags, **changes):
    text = json.dumps(payload(**{"cwd": str(root)} | changes))
    return spec_handoff("write", "--input", "-", "--target-repo", root, *flags, stdin=text.encode())
