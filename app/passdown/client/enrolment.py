"""Giving a working copy a member, at its setup or at a new worktree's first use, and taking that away."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from uuid import NAMESPACE_OID, uuid5

from msgspec.structs import replace

from passdown.client import profiles
from passdown.client.working_copies import Member, clone_of, key
from passdown.wire.participants import Token
from passdown_domain.artifacts.format import slug
from passdown_domain.errors import AnswerSealed, Unauthenticated
from passdown_domain.identity.agents import TooManyAgents
from passdown_domain.identity.names import NameTaken

if TYPE_CHECKING:
    from passdown.client.clients import Client

Connect: TypeAlias = Callable[[str, str], "Client"]

_FOLDER_CHARACTERS = 32


def new_name(top: Path) -> str:
    """It has a random part, since a name is never used twice and folders of the same name are common."""
    return f"agent-{slug(top.name, 'copy')[:_FOLDER_CHARACTERS]}-{os.urandom(3).hex()}"


def stand_in(missing: profiles.NoMember, connect: Connect) -> tuple[str, str]:
    """The server and the token for a working copy that has no member.

    A worktree of a clone that was set up enrols itself. Any other acts as the current profile, but never as an admin.
    """
    top, sponsor = missing.vacancy.top, missing.vacancy.sponsor
    if sponsor:
        member = _enrol(top, sponsor, connect)
        return profiles.locate(missing.url, None, member.profile)
    url, token = profiles.locate(missing.url, None, None, as_member=False)
    saved = profiles.load()
    if not (role := saved.profiles[saved.current].role):
        with connect(url, token) as client:
            role = client.whoami().role
    if role == "admin":
        raise Unauthenticated(
            f"The working copy {key(top)} has no member of its own yet, and its agents must not act as an admin. "
            f"A person gives it one with `passdown setup`, or acts as themselves with `--profile {saved.current}`."
        )
    return url, token


def _enrol(top: Path, sponsor: Member, connect: Connect) -> Member:
    """Programs that start at once, or after one was killed, send one name under one key, and so get one agent."""
    url, token = profiles.locate(None, None, sponsor.profile)
    with connect(url, token) as client:

        def ask(spent: str | None = None) -> Token | Member:
            with profiles.changing() as saved:
                if member := saved.working_copies.get(key(top)):
                    return member
                if saved.enrolling.get(key(top)) in (None, spent):
                    saved.enrolling[key(top)] = new_name(top)
                name = saved.enrolling[key(top)]
            try:
                return client.add_agent(name, idempotency_key=f"enrol-{uuid5(NAMESPACE_OID, name)}")
            except (NameTaken, AnswerSealed):  # An earlier try was cut short, and its answer can no longer be had.
                if spent:
                    raise
                return ask(name)

        try:
            made = ask()
        except TooManyAgents:
            _make_room(sponsor, connect)
            made = ask()
        except Unauthenticated:
            raise Unauthenticated(
                f"This worktree has no member yet, and cannot get one from its clone's, {sponsor.name}, whose token "
                "was rotated or revoked. Run `passdown setup` in the clone."
            ) from None
    if isinstance(made, Member):
        return made
    own = replace(sponsor, name=made.name, profile=made.name, owner=made.owner, enrolled_by=sponsor.profile)
    with profiles.changing() as saved:
        return saved.working_copies.get(key(top)) or bind(saved, top, url, made.token, own)


def _make_room(sponsor: Member, connect: Connect) -> None:
    for folder, member in gone().items():
        if member.enrolled_by == sponsor.profile:
            revoke_agent(member, connect)
            with profiles.changing() as saved:
                unbind(saved, folder)


def bind(saved: profiles.Profiles, top: Path, url: str, token: str, member: Member) -> Member:
    """Make a member this working copy's, in place of any other."""
    unbind(saved, key(top))
    clone = clone_of(top)
    member = replace(member, profile=saved.free_name(member.name), clone=key(clone) if clone else None)
    served = any(each.served and each.url == url for each in saved.profiles.values())
    saved.profiles[member.profile] = profiles.Profile(url, token, served)
    saved.working_copies[key(top)] = member
    return member


def unbind(saved: profiles.Profiles, folder: str) -> None:
    """Forget a working copy's member, and those of the worktrees that it enrolled."""
    saved.enrolling.pop(folder, None)
    if member := saved.working_copies.pop(folder, None):
        if member.profile != saved.current:
            saved.profiles.pop(member.profile, None)
        for other in enrolled_by(member, saved):
            unbind(saved, other)


def enrolled_by(sponsor: Member, saved: profiles.Profiles) -> dict[str, Member]:
    return {folder: each for folder, each in saved.working_copies.items() if each.enrolled_by == sponsor.profile}


def gone() -> dict[str, Member]:
    """The members of working copies that are gone, but for those that own the member of one that is still there."""
    saved = profiles.load()
    there = {folder for folder in saved.working_copies if os.path.lexists(Path(folder, ".git")) or not _spelt(folder)}
    return {
        folder: member
        for folder, member in saved.working_copies.items()
        if there.isdisjoint([folder, *enrolled_by(member, saved)])
    }


def _spelt(folder: str) -> bool:
    """Whether a key is sure to be the folder's own name. Otherwise nothing can be told from its absence."""
    return "\\" not in Path(folder).as_posix()


def revoke_agent(member: Member, connect: Connect) -> None:
    """With its own token, which may have been revoked before."""
    if profile := profiles.load().profiles.get(member.profile):
        with connect(profile.url, profile.token) as client, suppress(Unauthenticated):
            client.revoke_participant(member.name)
