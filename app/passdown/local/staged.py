"""The files that the commit in progress changes."""

import os
import subprocess
from pathlib import Path

from passdown.local.git import GitFailed, run_git
from passdown_domain.client_limits import MAX_GIT_SECONDS
from passdown_domain.text import one_line


def staged(top: Path) -> list[str]:
    """Paths from the root. A rename gives both names, and a merge only what differs from both of its sides."""
    parents = [
        run_git(top, "rev-parse", "-q", "--verify", name, may_lack=True).strip() for name in ("HEAD", "MERGE_HEAD")
    ]
    bases = list(filter(None, parents)) or [run_git(top, "hash-object", "-t", "tree", "--stdin").strip()]
    return sorted(set.intersection(*(_changed_since(top, base) for base in bases)))


def _changed_since(top: Path, base: str) -> set[str]:
    """This call keeps git's variables: `git commit -a` and `git commit FILE` name a temporary index in one."""
    options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", "--ita-invisible-in-index")
    try:
        done = subprocess.run(
            ["git", "diff-index", *options, base, "--"],
            cwd=top,
            capture_output=True,
            timeout=MAX_GIT_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        cause = one_line(os.fsdecode(getattr(error, "stderr", None) or str(error)), 400)
        raise GitFailed(f"Could not list the staged files in {top}: {cause}") from None
    return set(os.fsdecode(done.stdout).split("\0")[:-1])
