"""Taking, keeping and giving up leases."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, get_args

import click

from passdown import environment
from passdown.cli.commands.evidence.citing import cite, cited
from passdown.cli.support import claims, options, plans
from passdown.cli.support.context import HELD_OR_LOST, CommandContext, command
from passdown.cli.support.conversation import render_conversation, render_submission
from passdown.cli.support.layout import listing, local, overriding, quoted, span, strong
from passdown.cli.support.local_leases import LocalLeases
from passdown.cli.support.stopping import unwinding_on_signals
from passdown.cli.support.times import DURATION
from passdown.wire.leases import Lease, Status
from passdown_domain import ids
from passdown_domain.errors import PassdownError
from passdown_domain.leases.events import WorkState
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.rules import LeaseLost
from passdown_domain.text import printable

_lease = options.together(
    click.argument("lease", required=False),
    click.option("--lease", "lease_option", hidden=True),
)


@command()
@click.argument("resources", metavar="RESOURCE...", nargs=-1, required=True)
@claims.claiming
def claim(context: CommandContext, **arguments: Any) -> None:
    """Take a lease on a thread, on paths or on a name. You get all of them or none.

    \b
      passdown claim th_3f9c0a1b2d4e5f607182
      passdown claim path:src/billing/ 'path:tests/**/test_billing*' --ttl 1h
      passdown claim name:staging --wait 10m

    A path starts at this folder, as it does for git. One that begins with :/ starts at the repository's root.
    A symbolic link is claimed with what it leads to.
    """
    asked = claims.claim_arguments(**arguments)
    show_taken(context, lambda: context.client.claim(**asked), arguments["resources"], arguments["repository"])


@command()
@_lease
@click.option("--ttl", type=DURATION, help="Run this long from now. [default: the lease's own length]")
@click.option("--all", "everything", is_flag=True, help="Renew every lease that is held under your name.")
def renew(
    context: CommandContext, lease: str | None, lease_option: str | None, ttl: float | None, everything: bool
) -> None:
    """Extend a lease. LEASE is its id or its resource, and by default the one that this working copy took.

    \b
      passdown renew
      passdown renew name:staging --ttl 2h
    """
    if not everything:
        under_lease(context, lease or lease_option, lambda lease_id: context.client.renew(lease_id, ttl_seconds=ttl))
        return
    if lease or lease_option:
        raise click.UsageError("Give a lease or --all, not both.")
    renewed = context.client.renew_all(ttl_seconds=ttl)
    context.show(renewed, lambda _: "\n".join(map(render_lease, renewed.items)) or "You hold no lease.")
    if renewed.lost:
        context.note(f"These had ended: {', '.join(renewed.lost)}. `passdown brief` says more.")
        sys.exit(HELD_OR_LOST)


@command()
@_lease
def release(context: CommandContext, lease: str | None, lease_option: str | None) -> None:
    """Give up a lease, and leave the work for someone else. All of its resources are freed.

    \b
      passdown release path:src/billing/
    """
    typed = lease or lease_option
    released = under_lease(context, typed, context.client.release, forget_if_lost=True)
    if len(released.resources) > 1 and typed and not ids.LEASE.starts(typed):
        context.note(f"A lease ends as a whole, so all {len(released.resources)} of its resources were released.")


@command()
@click.argument("words", metavar="[LEASE] STATE [NOTE]", nargs=-1, required=True)
@click.option("-m", "--note", help="What whoever takes over should know.")
@cite
@click.option("--lease", hidden=True)
def status(
    context: CommandContext, words: tuple[str, ...], note: str | None, cites: tuple[str, ...], lease: str | None
) -> None:
    """Report working, blocked, done or abandoned. The first two renew the lease, and the others end it.

    \b
      passdown status working "reproduced it; bisecting now"
      passdown status done
    """
    states: tuple[WorkState, ...] = get_args(WorkState)
    if words[0] not in states and len(words) > 1:
        lease, words = words[0], words[1:]
    state = next((each for each in states if each == words[0]), None)
    if state is None or len(words) > (1 if note else 2):
        raise click.UsageError(f"Give one of {', '.join(states)}, and at most one note, in quotation marks.")
    said, shown = note or " ".join(words[1:]) or None, cited(context, cites, finishing=state == "done")
    reported = under_lease(context, lease, lambda held: context.client.status(held, state, said, cites=shown))
    if state == "abandoned":
        for thread_id in threads_of(reported.resources):
            plans.warn_of_parts_left(context, thread_id)
    if state == "blocked" and not context.as_json:
        context.note(
            "A blocked thread is not offered until it is reopened, or a question that is open now is answered. "
            "If it only waits on a person or on another thread, say so with `passdown ask THREAD TEXT` or "
            "`passdown plan THREAD --after OTHER`, report working and release it: it then comes back by itself."
        )


@command()
@_lease
@click.option("--to", required=True, metavar="NAME")
def offer(context: CommandContext, lease: str | None, lease_option: str | None, to: str) -> None:
    """Offer a lease to another participant. It stays yours until they accept.

    \b
      passdown offer --to cy
    """
    under_lease(context, lease or lease_option, lambda lease_id: context.client.offer(lease_id, to))


@command()
@click.argument("lease", required=False)
def accept(context: CommandContext, lease: str | None) -> None:
    """Accept a lease that is on offer to you."""
    show_taken(context, lambda: context.client.accept(lease or _only_offer(context)))


@command()
@click.argument("lease", required=False)
def decline(context: CommandContext, lease: str | None) -> None:
    """Decline a lease that is on offer to you."""
    context.show(context.client.decline(lease or _only_offer(context)), render_lease)


@command()
@click.argument("lease")
@click.option("--reason", required=True)
def revoke(context: CommandContext, lease: str, reason: str) -> None:
    """End anyone's lease, as an admin.

    \b
      passdown revoke ls_52ab --reason 'The agent is stuck.'
    """
    context.show(context.client.revoke_lease(lease, reason), render_lease)


@command()
@click.argument("resource", required=False)
@click.option("--holder", metavar="NAME")
@click.option("--offered-to", metavar="NAME")
@click.option("--repository", help="Only leases in this repository. [default: for a path, this one]")
@options.as_of
@options.paged
def leases(context: CommandContext, resource: str | None, repository: str | None, **query: Any) -> None:
    """List the valid leases, or those that overlap RESOURCE. A lease's id shows that one, even if it has ended.

    \b
      passdown leases path:src/billing/errors.py
      passdown leases --holder bo
    """
    if resource and ids.LEASE.starts(resource):
        return context.show(context.client.get_lease(resource, as_of=query["as_of"]), render_lease)
    where = claims.where(repository, [resource] if resource else [])
    resource = resource and claims.resource_of(resource, repository)
    page = options.fetch(context, context.client.leases, resource=resource, **where, **query)
    rows = (
        (
            each.id,
            each.holder,
            each.mode,
            each.fence,
            span(each.remaining_seconds),
            each.offered_to,
            each.repository,
            ", ".join(each.resources),
        )
        for each in page.items
    )
    headings = ("LEASE", "HOLDER", "MODE", "FENCE", "LEFT", "OFFERED TO", "REPOSITORY", "RESOURCES")
    return context.show(page, lambda _: listing(page, headings, rows, "No such lease is held."))


def render_lease(lease: Lease) -> str:
    what = ", ".join(lease.resources) + (f" in {lease.repository}" if lease.repository else "")
    if lease.ended_at:
        heading = f"{lease.holder}'s lease on {what} ended at {local(lease.ended_at)} ({_reason(lease.end_reason)})."
    else:
        verb = "shares" if lease.mode == "shared" else "holds"
        heading = f"{lease.holder} {verb} {what} until {local(lease.expires_at)} ({span(lease.remaining_seconds)})."
    offered = f" On offer to {lease.offered_to}." if lease.offered_to else ""
    return "\n".join(
        [
            strong(heading),
            printable(f"Lease {lease.id}, fence {lease.fence}.{offered}"),
            *render_status(lease.status),
        ]
    )


def render_status(status: Status | None) -> list[str]:
    if status is None:
        return []
    return [
        printable(f"{status.by} reported {status.state} at {local(status.at)}{overriding(status.overrides)}."),
        *([quoted(status.note)] if status.note else []),
    ]


def show_taken(
    context: CommandContext, take: Callable[[], Lease], typed: Sequence[str] = (), repository: str | None = None
) -> None:
    local_leases = LocalLeases(context.client)
    with unwinding_on_signals():
        lease = take()
    local_leases.add(lease, within=environment.variable("LEASE_ID"))
    lines = [render_lease(lease), *([quoted(lease.plan.label)] if lease.plan else [])]
    lines += render_conversation(lease.conversation)
    for before in filter(None, (lease.previous, lease.also_previous)):
        taken_over = before is lease.previous and before.end_reason == "expired" and before.holder != lease.holder
        takeovers = f" This is takeover {lease.takeovers}." if taken_over else ""
        lines.append(
            printable(
                f"Before: {before.holder}, until {local(before.ended_at)} ({_reason(before.end_reason)}).{takeovers}"
            )
        )
        lines += [] if before is lease.previous and lease.plan and lease.plan.reopened else render_status(before.status)
    lines += plans.render_place(lease.plan)
    lines += [f"For its text and replies: passdown resume {lease.plan.thread_id}"] if lease.plan else []
    context.show(lease, lambda _: "\n".join(lines))
    with suppress(PassdownError):  # The lease is granted, so the command must not fail now.
        for warning in claims.gaps(lease.resources, typed, repository):
            context.note(warning)
        for ending in local_leases.retire_ended(but=lease.id):
            context.note(ending)


def under_lease(
    context: CommandContext, typed: str | None, write: Callable[[str], Lease], forget_if_lost: bool = False
) -> Lease:
    local_leases = LocalLeases(context.client)
    lease_id = local_leases.choose(typed)
    try:
        with local_leases.watching(lease_id):
            lease = write(lease_id)
    except LeaseLost:
        if forget_if_lost:
            local_leases.forget(lease_id)
        raise
    if not lease.active:
        local_leases.forget(lease.id)
    context.show(lease, lambda _: "\n".join([render_lease(lease), *render_submission(lease.conversation)]))
    return lease


def _only_offer(context: CommandContext) -> str:
    offers = context.client.leases(offered_to=context.client.whoami().name).items
    if len(offers) != 1:
        listed = "".join(f"\n  {each.id}  {each.holder}  {', '.join(each.resources)}" for each in offers)
        raise click.UsageError(
            printable(f"Name one of these offers:{listed}") if offers else "Nothing is on offer to you."
        )
    return offers[0].id


def _reason(reason: str | None) -> str:
    return (reason or "").replace("_", " ")
