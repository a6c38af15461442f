"""What `passdown doctor` checks. A check is a function in `CHECKS` that yields its findings, and changes nothing."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from passdown import Client, environment
from passdown.client import profiles, working_copies
from passdown.client.operations import Unreachable
from passdown.client.working_copies import CLAUDE_SKILL, COMMON_SKILL, Member
from passdown.hook.asking import Refused, ask
from passdown.hook.products import COMMAND, EVENTS
from passdown.local import identity, pre_commit
from passdown.local.git import run_git
from passdown.setup import files, hook_entries, linking, products
from passdown.setup.changes import Record
from passdown.wire.participants import Identity
from passdown_domain.errors import PassdownError, Unauthenticated, Unavailable
from passdown_domain.identity.agents import AgentsOff, TooManyAgents

_TIMEOUT_SECONDS = 5

Status = Literal["ok", "skipped", "warning", "fault"]


class Found(NamedTuple):
    """A fault keeps Passdown from working as it was set up to. A warning may be intended."""

    status: Status
    detail: str
    remedy: str | None = None


class Finding(Struct, frozen=True):
    check: str
    status: Status
    detail: str
    remedy: str | None


@dataclass(frozen=True)
class Site:
    """What the checks look at. `top` is the working copy's root, and `me` whom the server took us for, or why not."""

    top: Path | None
    client: Client | None
    me: Identity | PassdownError
    member: Member | None


class Check(NamedTuple):
    name: str
    run: Callable[[Site], Iterator[Found]]


def examine(top: Path | None, profile: str | None) -> list[Finding]:
    with ExitStack() as stack:
        site = _site(stack, top, profile)
        return [Finding(check.name, *found) for check in CHECKS for found in _found_by(check, site)]


def _site(stack: ExitStack, top: Path | None, profile: str | None) -> Site:
    client, member = None, None
    try:
        try:
            client = stack.enter_context(Client(profile=profile, timeout=_TIMEOUT_SECONDS, retry_seconds=0))
        finally:  # Only now, since a new worktree has just enrolled itself.
            member = working_copies.member_here(profiles.load().working_copies)
        me: Identity | PassdownError = client.whoami()
    except PassdownError as error:
        me = error
    return Site(top, client, me, member if isinstance(member, Member) else None)


def _found_by(check: Check, site: Site) -> Iterator[Found]:
    try:
        yield from check.run(site)
    except (PassdownError, OSError) as error:
        yield Found("fault", str(error), "Mend that, and run `passdown doctor` again.")


def in_working_copy(run: Callable[[Site, Path], Iterator[Found]]) -> Callable[[Site], Iterator[Found]]:
    """For a check that is skipped elsewhere. It is also given the working copy's root."""
    elsewhere = Found("skipped", "This folder is not in a git working copy.")
    return lambda site: run(site, site.top) if site.top else iter([elsewhere])


def _server(site: Site) -> Iterator[Found]:
    if isinstance(site.me, Unreachable):
        yield Found("fault", str(site.me), "`passdown profile list` shows each profile's server.")
    elif site.client is None:
        yield Found("skipped", "It cannot be asked without an identity.")
    else:
        url = site.client.url
        try:
            site.client._run(site.client._get("/readyz", object))
            yield Found("ok", f"{url} answers, and takes writes.")
        except Unavailable as error:
            yield Found("fault", f"{url} is not ready. {error}", "Tell whoever runs it. Its log has the cause.")
        if url.startswith("http:") and not profiles.is_loopback(url):
            yield Found("warning", "The token crosses the network unencrypted.", "Log in to an https:// address.")


def _identity(site: Site) -> Iterator[Found]:
    me, member = site.me, site.member
    if isinstance(me, Unreachable | Unavailable):
        yield Found("skipped", "The server cannot say.")
    elif isinstance(me, PassdownError):
        yield Found("fault", str(me), _way_in(site, me))
    else:
        who = f"{me.name} ({f'an agent of {me.owner}' if me.owner else me.role}) in the workspace {me.workspace}"
        if member and member.name != me.name:
            yield Found(
                "warning",
                f"You act as {who}, and not as this working copy's member, {member.name}.",
                "For its agents, unset PASSDOWN_TOKEN and PASSDOWN_PROFILE, and give no --profile.",
            )
        elif site.top and not member and not me.owner:
            yield Found(
                "warning",
                f"This working copy has no member of its own, so its agents act as {who}.",
                "Run `passdown setup`.",
            )
        else:
            yield Found("ok", f"You are {who}.")


def _way_in(site: Site, error: PassdownError) -> str:
    if environment.variable("TOKEN") and isinstance(error, Unauthenticated) and site.client:
        return "Correct or unset PASSDOWN_TOKEN."
    if isinstance(error, AgentsOff):
        return "Do that here, or ask an admin to run `passdown agent policy on`."
    if isinstance(error, TooManyAgents):
        return "Do that in the clone, where `passdown agent list` shows them. This worktree then enrols itself."
    if site.top and (site.member or not site.client):
        return "Run `passdown setup`, which gives this working copy a member. It needs your own `passdown login URL`."
    return "Run `passdown login URL` with a token from an admin."


def _repository(site: Site, top: Path) -> Iterator[Found]:
    if named := environment.variable("REPOSITORY"):
        yield Found("ok", f"PASSDOWN_REPOSITORY names it {named}. Only clones with that name see its path leases.")
    elif not (names := identity.names(top)):
        yield Found(
            "warning",
            "It has no remote and no commit, so its path leases conflict with those of every repository.",
            "Make a commit, or add the remote that the others use.",
        )
    elif run_git(top, "rev-parse", "--is-shallow-repository").strip() == "true" and _only_commits(top, names):
        yield Found(
            "fault",
            "It is shallow and has no remote, so it shares no name with other clones, and misses their path leases.",
            "Add the remote that the others use, or set `git config passdown.repository NAME` in every clone.",
        )
    else:
        yield Found("ok", f"Path leases are shared with every clone that has one of these names: {', '.join(names)}.")


def _only_commits(top: Path, names: list[str]) -> bool:
    return set(names) <= set(run_git(top, "rev-list", "--max-parents=0", "--branches", "HEAD", "--").split())


def _mcp(site: Site, top: Path) -> Iterator[Found]:
    written, expected = Record.load(top).changes, False
    for agent, (name, part) in products.SERVERS.items():
        try:
            entry = part.entry_in(files.Text.of(files.read(top, name) or b"", name).body)
        except (ValueError, RecursionError) as error:
            expected = True
            yield Found("fault", f"{name} cannot be read: {error}.", f"Mend it, then run `passdown setup {agent}`.")
            continue
        if entry is not None:
            expected = True
            yield _judged(agent, name, entry)
        elif name in written or (agent == "claude" and (top / CLAUDE_SKILL).exists()):
            expected = True
            yield Found("fault", f"{name} has no server named passdown.", f"Run `passdown setup {agent}`.")
    if not expected and (top / COMMON_SKILL).exists():
        yield Found("ok", "There is no entry, so agents use the command.")
    elif not expected:
        yield Found("fault", "No agent has an entry here.", _set_up_remedy(site))


def _judged(agent: str, name: str, entry: Any) -> Found:
    """The entry's command is looked for and never run, since the file may be anyone's."""
    afresh = f"Delete the entry, and run `passdown setup {agent}`."
    if not isinstance(entry, dict) or not (isinstance(entry.get("command"), str) or entry.get("url")):
        return Found("fault", f"The entry in {name} has no command and no url.", afresh)
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return Found("fault", f"The entry in {name} is switched off.", "Switch it on there.")
    if not isinstance(command := entry.get("command"), str):
        return Found("ok", f"{name} reaches the server over HTTP, with the token that it is given there.")
    if not shutil.which(command):
        return Found(
            "fault", f"{name} starts `{command}`, which is not on PATH.", "Add its folder to the agents' PATH."
        )
    if Path(command).stem == "passdown" and "mcp" not in _listed(entry, "args"):
        return Found("fault", f"{name} starts `{command}` without the argument `mcp`.", afresh)
    if agent == "codex" and (lost := [v for v in products.CODEX_VARIABLES if v not in _listed(entry, "env_vars")]):
        return Found(
            "warning",
            f"Codex passes on only the variables that {name} lists, and it lacks {', '.join(lost)}.",
            "Run `passdown setup codex`. If you have edited the entry, add them to its `env_vars`.",
        )
    return Found("ok", f"{name} starts `{command}`.")


def _listed(entry: dict[str, Any], key: str) -> list[Any]:
    return found if isinstance(found := entry.get(key), list) else []


def _hooks(site: Site, top: Path) -> Iterator[Found]:
    """An agent that has an MCP entry is expected to have the hooks too, unless the setup was told to leave them out."""
    wanted, found = Record.load(top).agent_hooks, list[Found]()
    for agent, (name, part) in hook_entries.PARTS.items():
        try:
            body = files.Text.of(files.read(top, name) or b"", name).body
            missing = part.missing(body)
        except (ValueError, RecursionError) as error:
            found.append(
                Found("fault", f"{name} cannot be read: {error}.", f"Mend it, then run `passdown setup {agent}`.")
            )
            continue
        if len(missing) < len(EVENTS[agent]) or (wanted and _has_entry(top, agent)):
            found.append(_hooks_judged(top, agent, name, missing))
    yield from found or [Found("skipped", "No agent runs them. `passdown setup --agent-hooks` adds them.")]
    if any(each.status == "ok" for each in found):
        yield from _hook_route(site)


def _has_entry(top: Path, agent: str) -> bool:
    name, part = products.SERVERS[agent]
    with suppress(ValueError, RecursionError, PassdownError):  # The check of that file says so.
        return part.entry_in(files.Text.of(files.read(top, name) or b"", name).body) is not None
    return False


def _hooks_judged(top: Path, agent: str, name: str, missing: list[str]) -> Found:
    if missing:
        detail = f"{name} does not run `{COMMAND}` at {', '.join(missing)}."
        return Found("warning", detail, f"Run `passdown setup {agent} --agent-hooks`.")
    if not shutil.which(COMMAND):
        detail = f"{name} runs `{COMMAND}`, which is not on PATH."
        return Found("fault", detail, "Add its folder to the agents' PATH. After an upgrade, install Passdown again.")
    if switch := hook_entries.switched_off(top, agent):
        return Found("warning", f"{switch} switches all hooks off.", "Remove that setting.")
    approval = " Codex skips it until it is approved in /hooks, which cannot be seen from here." * (agent == "codex")
    return Found("ok", f"{name} runs `{COMMAND}`.{approval}")


def _hook_route(site: Site) -> Iterator[Found]:
    """The hook fails in silence, so this asks as it does, with a question that renews and hands over nothing."""
    if site.top and site.client and isinstance(site.me, Identity):
        try:
            ask(linking.member_of(site.top, site.client), lease_ids=[])
        except Refused as error:
            yield Found("fault", f"The hooks do nothing: {error}.", "Upgrade the server, or let its proxy pass /hook.")
        except (OSError, HTTPException) as error:
            yield Found(
                "fault",
                f"The hooks cannot reach the server: {error}.",
                "Name any proxy in HTTPS_PROXY. They cannot use ALL_PROXY or SOCKS.",
            )


def _instructions(site: Site, top: Path) -> Iterator[Found]:
    if unread := list(products.unread_instructions(top)):
        yield from (Found("warning", *each) for each in unread)
    elif holders := products.with_instructions(top):
        yield Found("ok", f"They are in {' and '.join(holders)}.")
    else:
        yield Found("warning", "Neither AGENTS.md nor CLAUDE.md tells agents of Passdown.", _set_up_remedy(site))


def _set_up_remedy(site: Site) -> str:
    if site.member and site.member.enrolled_by:
        return "Commit the files that `passdown setup` wrote in the clone and merge them here, or run it here too."
    return "Run `passdown setup`."


def _pre_commit(site: Site, top: Path) -> Iterator[Found]:
    again = "Run `passdown hook install`, or `passdown hook remove` to do without."
    if pre_commit.displaced(top):
        yield Found("fault", "The check was installed, but git no longer runs it.", again)
    elif not pre_commit.installed(top):
        yield Found("skipped", "The check is not installed. `passdown setup --hook` adds it.")
    elif program := pre_commit.missing_program(top):
        yield Found("fault", f"The check starts {program}, which is gone, so every commit fails.", again)
    else:
        yield Found("ok", "Git checks each commit against others' leases.")


CHECKS = [
    Check("server", _server),
    Check("identity", _identity),
    Check("repository", in_working_copy(_repository)),
    Check("mcp", in_working_copy(_mcp)),
    Check("hooks", in_working_copy(_hooks)),
    Check("instructions", in_working_copy(_instructions)),
    Check("pre-commit", in_working_copy(_pre_commit)),
]
