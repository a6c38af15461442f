"""What the hook does at an event."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

from passdown.hook import links, memory, products
from passdown.hook.asking import Refused, ask
from passdown.hook.links import Member
from passdown.hook.products import Event

_PATHS_AT_ONCE = 200
_SHUT_OUT = (
    "Passdown no longer accepts the token of {name}, so its leases are not renewed, and its edits are not checked "
    "against others' leases. If it was revoked, its leases have already ended. The user can mend this: "
    "`passdown doctor` says how."
)

Say = Callable[[dict[str, Any]], None]


def answer(event: Event, say: Say) -> None:
    """`say` is called at most once. Nothing counts as handed over until it has returned."""
    session = memory.Session(event.session)
    if event.moment in ("start", "compacting"):
        session.owed = True  # First, so that a brief which cannot be had now is given at the next chance.
        session.shut_out = []
        session.store()
    tops = [links.top_of(real) or real for real in (folder.resolve() for folder in event.folders)]
    if not (members := _members([*tops, *map(Path, session.visited)])):
        return
    if event.moment == "start":
        memory.settle(members[0])
    if not event.files:
        _tend(event, session, members, say)
    elif reason := _denial(event, session, members):
        say(products.denial(event, reason))


def _members(tops: list[Path]) -> list[Member]:
    """An agent that moves into a worktree acts as two: its MCP server stays behind, and its commands go with it."""
    found = [link.member for top in dict.fromkeys(tops) if top.is_dir() and (link := links.link_of(top))]
    return list({member.key: member for member in found if member}.values())


def _denial(event: Event, session: memory.Session, members: list[Member]) -> str | None:
    for top, paths in _by_working_copy(event.files).items():
        if not (link := links.link_of(top)):
            continue
        there = link.member
        if there and there.leases is None and there not in members and not memory.is_settled(there):
            members.append(there)
            session.visited.append(str(top))
            session.store()
        for start in range(0, len(paths), _PATHS_AT_ONCE):
            edit = {
                "paths": paths[start : start + _PATHS_AT_ONCE],
                "repository_names": link.repository_names,
                "also_as": [member.name for member in members[1:]],
            }
            if reason := ask(members[0], lease_ids=members[0].lease_ids(), edit=edit).get("denial"):
                return str(reason)
    return None


def _by_working_copy(files: list[Path]) -> dict[Path, list[str]]:
    found: defaultdict[Path, list[str]] = defaultdict(list)
    for file in dict.fromkeys(name for each in files for name in _names_of(each)):
        if top := links.top_of(file.parent):
            found[top].append(os.fsencode(file.relative_to(top).as_posix()).decode(errors="replace"))
    return found


def _names_of(file: Path) -> Iterator[Path]:
    """A symbolic link may be replaced or written through."""
    yield Path(os.path.realpath(file.parent), file.name)
    yield Path(os.path.realpath(file))


def _tend(event: Event, session: memory.Session, members: list[Member], say: Say) -> None:
    """Renew for every member. Only the first with something to say speaks, which bounds the size of the answer."""
    listens = event.moment in ("start", "pause")
    for member in members:
        try:
            # What is meant for the session would be lost in a subagent's context.
            if not listens or (event.in_subagent and member is members[0]):
                ask(member, lease_ids=member.lease_ids())
            elif _hand_over(event, session, member, say):
                listens = False
        except Refused as refusal:
            if refusal.status == HTTPStatus.UNAUTHORIZED and listens and member.key not in session.shut_out:
                say(products.context(event, _SHUT_OUT.format(name=member.name)))
                session.shut_out.append(member.key)
                session.store()
                listens = False
            if member is members[-1]:  # One member's token may have been revoked, and the others' leases still count.
                raise


def _hand_over(event: Event, session: memory.Session, member: Member, say: Say) -> bool:
    with memory.bookmark(member) as bookmark:
        news = bookmark and {"brief": session.owed, "bookmark": bookmark.place}
        said = ask(member, lease_ids=member.lease_ids(), news=news)
        if not bookmark:
            return False
        if text := said.get("text"):
            say(products.context(event, text))
        bookmark.move(said["bookmark"])
        if session.owed:
            session.owed = False
            session.store()
    return bool(text)
