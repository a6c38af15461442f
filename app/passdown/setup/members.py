"""Giving a working copy a member of its own, and taking it away."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from passdown import Client
from passdown.client import enrolment, profiles
from passdown.client.working_copies import Member, key
from passdown_domain.errors import Forbidden, Unauthenticated, invalid
from passdown_domain.identity.participants import ParticipantGone, hash_token

connect = partial(Client, retry_seconds=5)


def saved(top: Path) -> Member | None:
    return profiles.load().working_copies.get(key(top))


def valid(top: Path) -> Member | None:
    """The working copy's member, unless its server no longer takes its token."""
    member = saved(top)
    if member and member.profile in profiles.load().profiles:
        with suppress(Unauthenticated), connect(profile=member.profile) as client:
            client.whoami()
            return member
    return None


def person(profile: str | None) -> Client:
    """A client of whoever runs the setup, as they would be outside any working copy."""
    return connect(*profiles.locate(None, None, profile, as_member=False))


def require_may_add(client: Client) -> None:
    try:
        me = client.whoami()
    except Unauthenticated as refusal:
        refusal.add_note("That is your own token, with which the setup makes a member. First run `passdown login URL`.")
        raise
    if me.role not in ("member", "admin"):
        raise Forbidden(
            f"Only a member or an admin can make this working copy's agent, and you are {me.name} ({me.role}). Ask "
            "an admin for a token from `passdown participant add NAME`, and give it to `passdown setup --token -`."
        )


def add(top: Path, owner: Client, name: str) -> Member:
    workspace, made = owner.whoami().workspace_id, owner.add_agent(name)
    member = Member(made.name, made.name, workspace, hash_token(owner._token), made.owner)
    return _bind(top, owner.url, made.token, member)


def holder_of(token: str, profile: str | None) -> Client:
    """A client for a token that was handed over, at the server of the environment or of a profile."""
    return connect(None, token, profile=profile)


def require_member(client: Client) -> str:
    if (me := client.whoami()).role != "member":
        raise invalid("--token", f"must be a member's, and {me.name} has the role {me.role}.")
    return me.name


def adopt(top: Path, client: Client) -> Member:
    me = client.whoami()
    return _bind(top, client.url, client._token, Member(me.name, me.name, me.workspace_id, None))


def revoke(member: Member, profile: str | None) -> None:
    """Revoke what the setup made. For a member that was handed to it, that is only the agents of its worktrees."""
    kept = profiles.load()
    its_maker = (name for name, each in kept.profiles.items() if hash_token(each.token) == member.added_with)
    profile = profile or next(its_maker, None)
    if member.owner:
        if profile:  # The agent's own token may have been rotated elsewhere.
            with suppress(Unauthenticated):
                _revoke_as(profile, member)
        enrolment.revoke_agent(member, connect)
    elif member.added_with:  # One of the first release, which only an admin can revoke.
        _revoke_as(profile, member)
    else:
        for agent in enrolment.enrolled_by(member, kept).values():
            enrolment.revoke_agent(agent, connect)


def _revoke_as(profile: str | None, member: Member) -> None:
    with person(profile) as client, suppress(ParticipantGone):
        if client.whoami().workspace_id != member.workspace_id:
            raise Forbidden(f"{member.name} is in another workspace. Name its owner's profile with --profile.")
        client.revoke_participant(member.name)


def forget(folder: str) -> None:
    with profiles.changing() as kept:
        enrolment.unbind(kept, folder)


def _bind(top: Path, url: str, token: str, member: Member) -> Member:
    with profiles.changing() as kept:
        return enrolment.bind(kept, top, url, token, member)
