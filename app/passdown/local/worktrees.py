"""The worktrees of a repository, each of which keeps handoffs of its own."""

from pathlib import Path

from passdown.local.git import Repository, run_git


def worktrees(repository: Repository) -> list[Path]:
    """The main worktree first, or the folder of a bare repository. Some of the others may have been deleted."""
    lines = run_git(repository.top, "worktree", "list", "--porcelain").split("\n")
    return [Path(line.removeprefix("worktree ")).resolve() for line in lines if line.startswith("worktree ")]


def is_linked(repository: Repository) -> bool:
    """Whether `git worktree add` made it."""
    return repository.top in worktrees(repository)[1:]
