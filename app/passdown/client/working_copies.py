"""Which member a working copy acts as. This runs before every command, so it looks at files and never starts git."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from passdown import environment
from passdown_domain.errors import invalid
from passdown_domain.text import printable

CLAUDE_SKILL = ".claude/skills/passdown/SKILL.md"
COMMON_SKILL = ".agents/skills/passdown/SKILL.md"


class Member(Struct, frozen=True):
    """`added_with` is the hash of the token that ran the setup, or None if the member's token was handed to that.

    `owner` is set for an agent that was made on this machine. `clone` is the git folder that all the clone's worktrees
    share. A worktree that enrolled itself has `enrolled_by`, the profile of the member that made it.
    """

    name: str
    profile: str
    workspace_id: str
    added_with: str | None
    owner: str | None = None
    clone: str | None = None
    enrolled_by: str | None = None


class Vacancy(Struct, frozen=True):
    """A working copy that agents work in, and that has no member. `sponsor` is its clone's, which can make it one."""

    top: Path
    sponsor: Member | None


def key(top: Path) -> str:
    """A folder's name need not be valid Unicode, as JSON must."""
    return printable(str(top))


def member_here(members: Mapping[str, Member]) -> Member | Vacancy | None:
    """The member of the nearest working copy around us that has one, or that is due one."""
    with_skill = None
    for folder in _folders_around():
        if member := members.get(key(folder)):
            return member
        if os.path.lexists(folder / ".git"):
            if sponsor := _sponsor(folder, members):
                return Vacancy(folder, sponsor)
            if any(os.path.lexists(folder / skill) for skill in (CLAUDE_SKILL, COMMON_SKILL)):
                with_skill = with_skill or Vacancy(folder, None)
    return with_skill


def named_folder() -> Path | None:
    """The working copy of a program that was started elsewhere."""
    named = environment.variable("WORKING_COPY")
    if named and not Path(named).is_dir():
        raise invalid("PASSDOWN_WORKING_COPY", "must name a folder.")
    return Path(named).resolve() if named else None


def _folders_around() -> list[Path]:
    try:
        here = named_folder() or Path.cwd()
    except OSError:  # The folder that we were started in is gone.
        return []
    return [here, *here.parents]


def clone_of(top: Path) -> Path | None:
    """The git folder that a working copy shares with the other worktrees of its clone."""
    own = _git_folder(top)
    return own and (_named_in(own / "commondir") or own)


def _git_folder(top: Path) -> Path | None:
    git = top / ".git"
    return git.resolve() if git.is_dir() else _named_in(git)


def _named_in(file: Path) -> Path | None:
    """The folder that one of git's small files points to."""
    try:
        return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    except (OSError, ValueError):
        return None


def _sponsor(top: Path, members: Mapping[str, Member]) -> Member | None:
    """For a linked worktree, the member of its clone's main worktree, or else of the first other that was set up."""
    clone = clone_of(top)
    if clone is None or clone == _git_folder(top):
        return None
    set_up = {
        Path(folder): member
        for folder, member in members.items()
        if not member.enrolled_by and (member.clone or key(clone_of(Path(folder)) or Path())) == key(clone)
    }
    return next(
        (set_up[folder] for folder in set_up if _git_folder(folder) == clone), next(iter(set_up.values()), None)
    )
