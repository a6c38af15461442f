"""The options that give a plan, and plans in words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import click

from passdown import Client
from passdown.cli.support import claims, options
from passdown.cli.support.context import CommandContext
from passdown.cli.support.layout import local, overriding, quoted, strong
from passdown.cli.support.times import AHEAD
from passdown.wire.places import Neighbour, Place, Wait
from passdown.wire.planning import Group, Outlook, PlanTree
from passdown.wire.threads import ThreadSummary
from passdown_domain.leases.budget import TooBroad
from passdown_domain.planning.plan import PATHS_MAX, PRIORITY_DEFAULT, PRIORITY_LAST
from passdown_domain.text import one_line, printable

_WAITS_NAMED = 10

flags = options.together(
    click.option(
        "-p",
        "--priority",
        type=click.IntRange(0, PRIORITY_LAST),
        help="0 is the most urgent, and 2 is usual.",
    ),
    click.option("--after", metavar="THREAD", multiple=True, help="It waits until that thread is done."),
    click.option("--parent", metavar="THREAD", help="It is a part of that thread, which waits for it."),
    click.option("--not-before", type=AHEAD, help="It waits until then: 'monday 9:00', 'in 2h' or a date."),
    click.option("--path", "paths", metavar="PATH", multiple=True, help="Files it will touch. `next` leases them too."),
    claims.repository,
)


def placed(paths: Sequence[str], repository: str | None) -> dict[str, Any]:
    """Paths and their repository, as `passdown claim` would mean them in this folder."""
    typed = [f"path:{each.removeprefix('path:')}" for each in paths]
    resources = claims.resources_of(typed, repository, most=PATHS_MAX)
    patterns = [each.removeprefix("path:") for each in resources]
    return {"paths": patterns, **claims.where(repository, typed)}


def standing(thread: ThreadSummary) -> str:
    """A thread's state in a word. An open one that is not ready is waiting."""
    return "waiting" if thread.state == "open" and thread.waiting_on else thread.state


def render_waits(waits: Sequence[Wait]) -> list[str]:
    rest = ["  and more"] if waits[_WAITS_NAMED:] else []
    return ["It waits on:", *(f"  {_cause(each)}" for each in waits[:_WAITS_NAMED]), *rest] if waits else []


def render_place(place: Place | None) -> list[str]:
    """Nothing, for a thread that has no plan."""
    if place is None:
        return []
    lines = [f"Priority {place.priority}."] if place.priority != PRIORITY_DEFAULT else []
    lines += [one_line(f"It touches {', '.join(place.paths)}.")] if place.paths else []
    lines += [one_line(f"To be done, it needs {' and '.join(place.done_requires)}.")] if place.done_requires else []
    lines += [f"Part of {_named(place.parent)}"] if place.parent else []
    for each in place.after:
        lines += [f"After {_named(each)}", *_ending(each)]
    lines += [f"After {place.more_after} more."] if place.more_after else []
    for each in place.children:
        lines += [f"Its part {_named(each)}", *_ending(each)]
    lines += [f"{place.more_children} more of its parts are finished."] if place.more_children else []
    if reopened := place.reopened:
        lines.append(printable(f"{reopened.by} reopened it at {local(reopened.at)}."))
        lines += [quoted(reopened.note)] if reopened.note else []
    return lines + render_waits(place.waiting_on)


def render_tree(tree: PlanTree) -> str:
    thread, depth = tree.thread, len(tree.ancestors)
    lines = [_row(each, level) for level, each in enumerate(tree.ancestors)]
    lines += [strong(_row(thread, depth)), *_branches(tree.descendants, thread.id, depth + 1)]
    lines += _rest(tree.descendant_count, tree.descendants, "  " * (depth + 1))
    lines += ["", _verdict(thread), *render_place(tree.place)]
    freed = {each.id for each in tree.frees}
    if tree.frees:
        lines += ["", "Finishing it would free:", *(_row(each, 1) for each in tree.frees)]
        lines += _rest(tree.frees_count, tree.frees, "  ")
    if others := [each for each in tree.dependants if each.id not in freed]:
        lines += ["", "These also come after it:" if freed else "These come after it:"]
        lines += [_row(each, 1) for each in others] + _rest(tree.dependant_count, tree.dependants, "  ")
    return "\n".join(lines)


def warn(context: CommandContext, warnings: Sequence[str]) -> None:
    for warning in () if context.as_json else warnings:
        context.note(warning)


def warn_of_parts_left(context: CommandContext, thread_id: str) -> None:
    """Ending a thread does not end the work under it."""
    if context.as_json:
        return
    under = context.client.outlook(parent=thread_id)
    groups = (under.ready, under.claimed, under.waiting, under.blocked)
    if left := [each for group in groups for each in group.first]:
        context.note(f"Unfinished work under {thread_id} stays in the queue. Close any that is no longer wanted.")
        for each in left:
            context.note(_row(each, 1))
        if sum(group.count for group in groups) > len(left):
            context.note(f"For the rest: passdown list --parent {thread_id}")


def render_outlook(outlook: Outlook, client: Client) -> str:
    """Why `next` had nothing."""

    def section(group: Group, heading: str, details: Sequence[str]) -> list[str]:
        rows = [f"{_row(each, 1)}  ({detail})" for each, detail in zip(group.first, details, strict=True)]
        return [f"{heading} ({group.count}{'+' * group.more}):", *rows] if rows else []

    def causes(thread: ThreadSummary) -> str:
        return "; ".join(map(_cause, thread.waiting_on[:3])) + ("; and more" if thread.waiting_on[3:] else "")

    ready, claimed, waiting, blocked = outlook.ready, outlook.claimed, outlook.waiting, outlook.blocked
    lines = [
        *section(ready, "Ready, but its paths are held", [_held_path(client, each) for each in ready.first]),
        *section(claimed, "Held", [one_line(f"by {each.holder}") for each in claimed.first]),
        *section(waiting, "Waiting", [f"on {causes(each)}" for each in waiting.first]),
        *section(blocked, "Blocked", ["until it is reopened" for _ in blocked.first]),
    ]
    remedies = dict.fromkeys(filter(None, map(_remedy, waiting.first)))
    return "\n".join([outlook.summary, *lines, *remedies])


def _held_path(client: Client, thread: ThreadSummary) -> str:
    """The first of its paths that someone holds."""
    for path in thread.paths:
        with suppress(TooBroad):
            for lease in client.leases(resource=f"path:{path}", repository=thread.repository, limit=1).items:
                return one_line(f"{one_line(path, 60)}, by {lease.holder} until {local(lease.expires_at)}")
    return one_line(", ".join(thread.paths), 60)


def _cause(wait: Wait) -> str:
    named = f"{wait.id} ({one_line(wait.label, 50)})" if wait.label and not wait.withdrawn else wait.id
    fate = ", which was abandoned" if wait.abandoned else ", which was withdrawn" if wait.withdrawn else ""
    said = {
        "dependency": f"{named}{fate or ', until it is done'}",
        "child": f"its child {named}{fate}",
        "question": f"an answer to {wait.id}",
        "review": f"a review of {wait.id}",
        "date": f"the date {wait.until and local(wait.until)}",
    }.get(wait.kind, f"{wait.kind} {wait.id}")
    return printable(f"{said}, through its ancestor {wait.through}" if wait.through else said)


def _verdict(thread: ThreadSummary) -> str:
    if thread.ready:
        return "It is ready."
    if remedy := _remedy(thread):
        return remedy
    if thread.state == "open":
        return "It is not ready." if thread.waiting_on else "It is not offered, because its post is withdrawn."
    detail = f" by {thread.holder or thread.superseded_by}" if thread.holder or thread.superseded_by else ""
    return one_line(f"It is {thread.state}{detail}.")


def _remedy(thread: ThreadSummary) -> str | None:
    """What would free a thread that is stranded."""
    wait = next((each for each in thread.waiting_on if each.abandoned or each.withdrawn), None)
    if wait is None:
        return None
    until = "is reopened and done" if wait.abandoned else "(withdrawn, so never offered) is superseded or done"
    mend = f"{wait.id} --no-parent" if wait.kind == "child" else f"{wait.through or thread.id} --not-after {wait.id}"
    return printable(f"{thread.id} will not be ready until {wait.id} {until}, or you run: passdown plan {mend}")


def _named(thread: Neighbour) -> str:
    return one_line(f"{thread.id} ({thread.state}): {one_line(thread.label, 70)}")


def _ending(thread: Neighbour) -> list[str]:
    if (ending := thread.ending) is None:
        return []
    lines, ended = [], f"left it {thread.state}"
    if submitted := ending.submitted:
        lines, ended = [printable(f"  {submitted.by} submitted it at {local(submitted.at)}.")], "approved it"
        lines += [quoted(submitted.note)] if submitted.note else []
    lines.append(printable(f"  {ending.by} {ended} at {local(ending.at)}{overriding(ending.overrides)}."))
    lines += [quoted(ending.note)] if ending.note else []
    return lines + (["  Its last reply:", quoted(ending.last_reply)] if ending.last_reply else [])


def _row(thread: ThreadSummary, level: int) -> str:
    state = "ready" if thread.ready else standing(thread)
    return printable(f"{'  ' * level}{thread.id}  P{thread.priority}  {state:<7}  {one_line(thread.label, 60)}")


def _branches(threads: Sequence[ThreadSummary], parent: str, level: int) -> Iterator[str]:
    for child in (each for each in threads if each.parent == parent):
        yield _row(child, level)
        yield from _branches(threads, child.id, level + 1)


def _rest(count: int, shown: Sequence[object], indent: str) -> list[str]:
    return [f"{indent}and {count - len(shown):,} more"] if count > len(shown) else []
