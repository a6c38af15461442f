"""Which member a working copy acts as. This runs before every command, so it looks at files and never starts git."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from passdown import environment
from passdown_domain.errors import Unauthenticated, invalid
from passdown_domain.text import printable

CLAUDE_SKILL = ".claude/skills/passdown/SKILL.md"
COMMON_SKILL = ".agents/skills/passdown/SKILL.md"


class Member(Struct, frozen=True):
    """`added_with` is the hash of the admin's token that added it, or None if its token was handed to the setup."""

    name: str
    profile: str
    workspace_id: str
    added_with: str | None


def key(top: Path) -> str:
    """A folder's name need not be valid Unicode, as JSON must."""
    return printable(str(top))


def member_here(members: Mapping[str, Member]) -> Member | None:
    """The member of the nearest working copy around us that has one.

    Where agents are expected and there is none, it refuses, since the current profile may be an admin's.
    """
    for folder in _folders_around():
        if member := members.get(key(folder)):
            return member
        if _expects_agents(folder, members):
            raise Unauthenticated(
                f"The working copy {key(folder)} has no member of its own yet. A person gives it one with "
                "`passdown setup`, or acts as themselves with `--profile NAME`."
            )
    return None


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


def _expects_agents(folder: Path, members: Mapping[str, Member]) -> bool:
    """Whether it is a clone with the committed skill, or a worktree of a working copy that is set up."""
    git = folder / ".git"
    if not os.path.lexists(git):
        return False
    if any(os.path.lexists(folder / skill) for skill in (CLAUDE_SKILL, COMMON_SKILL)):
        return True
    try:
        kept_in = (folder / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    except (OSError, ValueError):
        return False
    return kept_in.parent.name == "worktrees" and key(kept_in.parent.parent.parent) in members
