"""Where each kind of agent looks for its MCP servers, its instructions and its skills."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from importlib.resources import files as packaged
from pathlib import Path

from passdown.client.working_copies import CLAUDE_SKILL, COMMON_SKILL
from passdown.setup import files, hook_entries
from passdown.setup.json_entry import JsonEntry
from passdown.setup.parts import Block, Part, TomlTable, TomlTableAndSetting, WholeFile, block_end

SKILL = packaged(__package__).joinpath("skill.md").read_text("utf-8")
INSTRUCTIONS = packaged(__package__).joinpath("instructions.md").read_text("utf-8")

_AGENTS, _CLAUDE, _IMPORT = "AGENTS.md", "CLAUDE.md", "@AGENTS.md\n"
_STDIO = {"type": "stdio", "command": "passdown", "args": ["mcp"]}
# Codex hands a server only the variables that are listed.
CODEX_VARIABLES = (
    *(f"PASSDOWN_{name}" for name in ("HOME", "URL", "TOKEN", "PROFILE", "REPOSITORY", "WORKING_COPY")),
    "XDG_DATA_HOME",
    *(spelt for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY") for spelt in (name, name.lower())),
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
)
_CODEX_KEYS = 'command = "passdown"\nargs = ["mcp"]\nenv_vars = [{}]\n'
_CODEX_OVERRIDE, _CODEX_READS_BYTES = "AGENTS.override.md", 32 * 1024
SERVERS: dict[str, tuple[str, JsonEntry | TomlTable]] = {
    "claude": (".mcp.json", JsonEntry(_STDIO)),
    "codex": (
        ".codex/config.toml",
        TomlTableAndSetting(
            _CODEX_KEYS.format("".join(f'\n  "{name}",' for name in CODEX_VARIABLES) + "\n"),
            former=(_CODEX_KEYS.format('"PASSDOWN_HOME", "XDG_DATA_HOME"'),),
            # Codex begins without the tools of a server that takes over a second to start, as ours may.
            setting="mcp_optional_startup_grace_ms = 10000  # time for `passdown mcp` to start\n",
        ),
    ),
    # Cursor may start a server in another folder, where the current profile would apply.
    "cursor": (".cursor/mcp.json", JsonEntry(_STDIO | {"env": {"PASSDOWN_WORKING_COPY": "${workspaceFolder}"}})),
}
_SIGNS = {"claude": (".claude", _CLAUDE), "codex": (".codex",), "cursor": (".cursor", ".cursorrules")}


def detected(top: Path) -> list[str]:
    """The agents that have files in the working copy, or a program on this machine."""
    found = [
        agent
        for agent, signs in _SIGNS.items()
        if shutil.which(agent) or any(os.path.lexists(top / sign) for sign in signs)
    ]
    return found or ["agents"]


def parts(top: Path, agents: Sequence[str], with_hooks: bool = True) -> dict[str, tuple[str, Part]]:
    """For each file, by its real name: the name by which agents know it, and what goes into it."""
    chosen: dict[str, tuple[str, Part]] = {}
    for agent in agents:
        hooks = [hook_entries.PARTS[agent]] if with_hooks and agent in hook_entries.PARTS else []
        for name, part in (*_parts_of(top, agent), *hooks):
            chosen.setdefault(files.real_name(top, name), (name, part))
    return chosen


def with_instructions(top: Path) -> list[str]:
    texts = {name: files.Text.of(files.read(top, name) or b"", name).body for name in (_AGENTS, _CLAUDE)}
    return [name for name, text in texts.items() if block_end(text.encode())]


def unread_instructions(top: Path) -> Iterator[tuple[str, str]]:
    """Why Codex would never read the instructions that AGENTS.md has, each with its remedy."""
    raw = files.read(top, _AGENTS) or b""
    if (end := block_end(raw)) is None:
        return
    if (override := files.read(top, _CODEX_OVERRIDE) or b"").strip():
        if block_end(override) is None:
            yield (
                f"Codex reads {_CODEX_OVERRIDE} in place of {_AGENTS}, and so misses Passdown's instructions.",
                "Copy the block there, or remove that file.",
            )
    elif end > _CODEX_READS_BYTES:
        yield (
            f"Codex reads only the first {_CODEX_READS_BYTES // 1024} KiB of {_AGENTS}, and so misses Passdown's "
            "instructions.",
            "Move the block, with its two markers, to the top.",
        )


def part_in(name: str) -> Part:
    """What to take out of a file that `parts` once named."""
    known: dict[str, Part] = dict(SERVERS.values())
    known |= dict.fromkeys((CLAUDE_SKILL, COMMON_SKILL), WholeFile(SKILL))
    return (known | dict(hook_entries.PARTS.values())).get(name, Block(INSTRUCTIONS))


def _parts_of(top: Path, agent: str) -> Iterator[tuple[str, Part]]:
    if agent in SERVERS:
        yield SERVERS[agent]
    yield CLAUDE_SKILL if agent == "claude" else COMMON_SKILL, WholeFile(SKILL)
    if agent != "claude":
        yield _AGENTS, Block(INSTRUCTIONS)
    elif (own := files.read(top, _CLAUDE)) is None and os.path.lexists(top / _AGENTS):
        yield _AGENTS, Block(INSTRUCTIONS)
        yield _CLAUDE, WholeFile(_IMPORT)
    else:
        imports = re.search(r"(?:^|\s)@(?:\./)?AGENTS\.md\b", files.Text.of(own or b"", _CLAUDE).body)
        yield _AGENTS if imports else _CLAUDE, Block(INSTRUCTIONS)
