"""One run of `passdown setup`: show the plan, ask, and carry it out."""

import functools
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import click
from msgspec import Struct

from passdown.cli.support.context import CommandContext, echo
from passdown.cli.support.inputs import read_text
from passdown.cli.support.layout import faint, strong
from passdown.client import enrolment, profiles
from passdown.client.working_copies import COMMON_SKILL, Member, key
from passdown.hook.products import FILES as HOOK_FILES
from passdown.local import pre_commit
from passdown.local.git import Repository
from passdown.setup import changes, hook, linking, members, products
from passdown.setup.changes import Change, Record
from passdown_domain.errors import Conflict, PassdownError
from passdown_domain.identity.names import fold, valid_name
from passdown_domain.text import printable

_LINES_SHOWN = 20
_HOOK_QUESTION = "Refuse commits to files that others have leased, and while the server is unreachable?"


class Outcome(Struct, frozen=True):
    """`files` says of each whether to create, change or delete it. `hook` is whether the check is in place."""

    applied: bool
    member: str | None
    files: dict[str, str]
    hook: bool


class Run:
    def __init__(self, context: CommandContext, dry_run: bool, yes: bool) -> None:
        here = Repository.around(Path.cwd())
        if here is None:
            raise click.UsageError("This folder is not in a git working copy. Run this in the one that agents work in.")
        self._context, self._top, self._dry_run = context, here.top, dry_run
        self._asks = not (yes or dry_run or context.as_json) and _at_a_terminal()

    def set_up(
        self,
        agents: Sequence[str],
        with_hook: bool | None,
        agent_hooks: bool | None,
        name: str | None,
        token: str | None,
    ) -> None:
        top = self._top
        agent_hooks = Record.load(top).agent_hooks if agent_hooks is None else agent_hooks
        agents = agents or products.detected(top)
        planned = changes.plan(top, agents, agent_hooks)
        with ExitStack() as clients:
            name, enrol = self._member(clients, name, token)
            hooked = pre_commit.installed(top)
            steps = [f"act as the member {name}"] * bool(enrol)
            steps += ["add the pre-commit check"] * bool(with_hook and not hooked)
            if not self._agreed(planned, steps, name):
                return
            if enrol:
                enrol()
        changes.apply(top, planned, agent_hooks)
        if with_hook is None and not hooked and self._asks:
            with_hook = click.confirm(_HOOK_QUESTION)
        if with_hook and not hooked:
            try:
                hook.install(top)
            except pre_commit.HookNotOurs as refusal:
                self._context.note(refusal.detail)
        if agent_hooks and not HOOK_FILES.keys().isdisjoint(agents):
            linking.store(top)  # Or the hook's first event would wait for it.
        lines = [f"Here, `passdown` and the agents act as {name}. To act as yourself, add --profile NAME."]
        if planned:
            lines.append("Restart the agents, and approve the MCP server if they ask. The files can be committed.")
        if any(change.name == HOOK_FILES["codex"] for change in planned) and agent_hooks:
            lines.append("Codex runs a hook only once it is approved: start Codex here, and type /hooks.")
        if with_hook is None and not hooked:
            lines.append("`passdown setup --hook` keeps commits off files that others have leased.")
        self._report(planned, name, "\n".join(lines))
        if COMMON_SKILL in {name for name, _ in products.parts(top, agents).values()}:
            for warning in products.unread_instructions(top):
                self._context.note(" ".join(warning))
        if not shutil.which("passdown"):
            self._context.note("`passdown` is not on PATH, so agents cannot start it. Add its folder to PATH.")

    def undo(self, revoke: bool) -> None:
        top = self._top
        planned, member, hooked = changes.plan_undo(top), members.saved(top), Record.load(top).hook
        name, steps = member.name if member else None, _leaving(member, revoke) if member else []
        steps += ["remove the pre-commit check, for all worktrees"] * hooked
        if not self._agreed(planned, steps, name):
            return
        if member and revoke:
            try:
                members.revoke(member, self._context.profile)
            except PassdownError as error:
                error.add_note("Nothing was undone. With --no-revoke, all else is, and the member stays valid.")
                raise
        if hooked:
            pre_commit.remove(top)
        changes.undo(top, planned)
        if member:
            members.forget(key(top))
        self._report(planned, name, "The setup is undone." if planned or steps else "There is no setup to undo here.")

    def _member(
        self, clients: ExitStack, name: str | None, token: str | None
    ) -> tuple[str, Callable[[], Member] | None]:
        """The member's name, and the step that makes it this working copy's, unless it is already."""
        top, profile, present = self._top, self._context.profile, members.valid(self._top)
        if token is not None:
            client = clients.enter_context(members.holder_of(_token(token), profile))
            name = members.require_member(client)
            if not present:
                return name, functools.partial(members.adopt, top, client)
        if not present:
            owner = clients.enter_context(members.person(profile))
            members.require_may_add(owner)
            name = valid_name(name or enrolment.new_name(top))
            return name, functools.partial(members.add, top, owner, name)
        if name and fold(name) != fold(present.name):
            raise Conflict(f"This working copy already acts as {present.name}. First run `passdown setup --undo`.")
        return present.name, None

    def _agreed(self, planned: Sequence[Change], steps: Sequence[str], member: str | None) -> bool:
        if (planned or steps) and not self._context.as_json:
            echo("\n".join([*map(_described, planned), *map(strong, steps), ""]))
        if self._dry_run:
            self._report(planned, member, "Nothing was changed.")
        elif self._asks and (planned or steps):
            click.confirm("Go ahead?", default=True, abort=True)
        return not self._dry_run

    def _report(self, planned: Sequence[Change], member: str | None, text: str) -> None:
        files = {change.name: change.action for change in planned}
        outcome = Outcome(not self._dry_run, member, files, pre_commit.installed(self._top))
        self._context.show(outcome, lambda _: printable(text))


def _leaving(member: Member, revoke: bool) -> list[str]:
    steps = [
        f"{'revoke' if revoke and (member.owner or member.added_with) else 'stop acting as'} the member {member.name}"
    ]
    for folder, agent in enrolment.enrolled_by(member, profiles.load()).items():
        steps.append(f"{'revoke' if revoke else 'stop acting as'} the member {agent.name} of the worktree {folder}")
    return steps


def _at_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _token(given: str) -> str:
    if given == "-":
        given = click.prompt("Token", hide_input=True, err=True) if _at_a_terminal() else read_text("-")
    if not given.strip():
        raise click.UsageError("The token is empty.")
    return given


def _described(change: Change) -> str:
    """A whole file that is long, as the skill is, is only counted."""
    heading, lines = strong(f"{change.action} {change.name}"), change.diff()
    if change.action != "change" and len(lines) > _LINES_SHOWN:
        return f"{heading} ({len(lines)} lines)"
    return "\n".join([heading, *(faint(f"  {line}") for line in lines)])
