"""Giving a working copy a member of its own, and taking it away."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from passdown import Client
from passdown.client import profiles
from passdown.client.working_copies import Member, key
from passdown_domain.artifacts.format import slug
from passdown_domain.errors import Forbidden, Unauthenticated, invalid
from passdown_domain.identity.participants import ParticipantGone, hash_token

_RETRY_SECONDS = 5
_FOLDER_CHARACTERS = 32


def saved(top: Path) -> Member | None:
    return profiles.load().working_copies.get(key(top))


def valid(top: Path) -> Member | None:
    """The working copy's member, unless its server no longer takes its token."""
    member = saved(top)
    if member and member.profile in profiles.load().profiles:
        with suppress(Unauthenticated), Client(profile=member.profile, retry_seconds=_RETRY_SECONDS) as client:
            client.whoami()
            return member
    return None


def person(profile: str | None) -> Client:
    """A client of whoever runs the setup, as they would be outside any working copy."""
    return Client(*profiles.locate(None, None, profile, as_member=False), retry_seconds=_RETRY_SECONDS)


def new_name(top: Path) -> str:
    """It has a random part, since a name is never used twice and folders of the same name are common."""
    return f"agent-{slug(top.name, 'copy')[:_FOLDER_CHARACTERS]}-{os.urandom(3).hex()}"


def require_admin(client: Client) -> None:
    if (me := client.whoami()).role != "admin":
        raise Forbidden(
            f"Only an admin can add this working copy's member, and you are {me.name} ({me.role}). Ask one for a "
            "token from `passdown participant add NAME`, and give it to `passdown setup --token -`."
        )


def add(top: Path, admin: Client, name: str) -> Member:
    workspace, made = admin.whoami().workspace_id, admin.add_participant(name)
    return _bind(top, admin.url, made.token, Member(made.name, made.name, workspace, hash_token(admin._token)))


def holder_of(token: str, profile: str | None) -> Client:
    """A client for a token that was handed over, at the server of the environment or of a profile."""
    return Client(None, token, profile=profile, retry_seconds=_RETRY_SECONDS)


def require_member(client: Client) -> str:
    if (me := client.whoami()).role != "member":
        raise invalid("--token", f"must be a member's, and {me.name} has the role {me.role}.")
    return me.name


def adopt(top: Path, client: Client) -> Member:
    me = client.whoami()
    return _bind(top, client.url, client._token, Member(me.name, me.name, me.workspace_id, None))


def revoke(member: Member, profile: str | None) -> None:
    """As the admin who added it, if their profile is still here."""
    known = profiles.load().profiles.items()
    profile = profile or next((name for name, each in known if hash_token(each.token) == member.added_with), None)
    with person(profile) as admin, suppress(ParticipantGone):
        if admin.whoami().workspace_id != member.workspace_id:
            raise Forbidden(f"{member.name} is in another workspace. Name its admin's profile with --profile.")
        admin.revoke_participant(member.name)


def forget(top: Path) -> None:
    with profiles.changing() as kept:
        _unbind(top, kept)


def _bind(top: Path, url: str, token: str, member: Member) -> Member:
    with profiles.changing() as kept:
        _unbind(top, kept)
        member = replace(member, profile=kept.free_name(member.name))
        served = any(each.served and each.url == url for each in kept.profiles.values())
        kept.profiles[member.profile] = profiles.Profile(url, token, served)
        kept.working_copies[key(top)] = member
    return member


def _unbind(top: Path, kept: profiles.Profiles) -> None:
    if (member := kept.working_copies.pop(key(top), None)) and member.profile != kept.current:
        kept.profiles.pop(member.profile, None)
