"""The events that each coding agent sends to a hook, and the answers that it takes."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

COMMAND = "passdown-hook"
FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}

# `start`: a context begins. `compacting`: one is about to. `edit`: files are about to change.
# `pause`: the agent is at work, and can be told things. `pulse`: it is at work, and cannot.
Moment = Literal["start", "compacting", "edit", "pause", "pulse"]

_COMMON: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "pause",
    "PreToolUse": "edit",
    "PostToolUse": "pause",
}
EVENTS: dict[str, dict[str, Moment]] = {
    "claude": _COMMON | {"PostToolUseFailure": "pulse"},
    "codex": _COMMON,
    "cursor": {
        "sessionStart": "start",
        "preCompact": "compacting",
        "preToolUse": "edit",
        "postToolUse": "pause",
        "postToolUseFailure": "pulse",
    },
}
EDIT_TOOLS = {
    "claude": ("Edit", "MultiEdit", "Write", "NotebookEdit"),
    "codex": ("apply_patch",),
    "cursor": ("Write", "Delete"),
}

_PATH_FIELDS = ("file_path", "notebook_path", "path")
_PATCH_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")


class Event(NamedTuple):
    """`folders` has the one where the session began, and then the one where it is now."""

    product: str
    name: str
    moment: Moment
    session: str
    in_subagent: bool
    folders: list[Path]
    files: list[Path]


def read(product: str, raw: bytes) -> Event | None:
    """None for an event that is not this hook's to answer."""
    sent = json.loads(raw)
    if not isinstance(sent, dict) or "hook_event_name" not in sent:
        raise ValueError("the input is not a JSON object with a hook_event_name")
    roots = sent.get("workspace_roots") or [None]
    began = os.environ.get("CLAUDE_PROJECT_DIR") if product == "claude" else None
    here = Path(sent.get("cwd") or roots[0] or began or Path.cwd())
    folders = [Path(roots[0] or began or here), here]
    name = sent["hook_event_name"]
    if product == "claude" and "cursor_version" in sent:  # Cursor runs the hooks of Claude Code's file too.
        if any(_has_our_hook(folder / FILES["cursor"]) for folder in (folders[0], Path.home())):
            return None
        product, name = "cursor", name[:1].lower() + name[1:]
    if not (moment := EVENTS[product].get(name)):
        return None
    edits = moment == "edit" and sent.get("tool_name") in EDIT_TOOLS[product]
    start = Path(sent.get("workspace_cwd") or here)  # Codex sets it for a patch that a shell command applies.
    files = [start / Path(each).expanduser() for each in _edited(sent["tool_input"])] if edits else []
    session = f"{product} {sent.get('conversation_id') or sent.get('session_id')} {sent.get('agent_id')}"
    return Event(product, name, moment, session, bool(sent.get("agent_id")), folders, files)


def denial(event: Event, reason: str) -> dict[str, Any]:
    """There is no answer that allows, since that would skip the user's own prompt."""
    if event.product == "cursor":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}


def context(event: Event, text: str) -> dict[str, Any]:
    if event.product == "cursor":
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def _has_our_hook(file: Path) -> bool:
    raw = file.read_bytes() if file.is_file() else b""
    return COMMAND in raw.decode(json.detect_encoding(raw), "replace")


def _edited(arguments: dict[str, Any]) -> list[str]:
    found, updating = [arguments[name] for name in _PATH_FIELDS if arguments.get(name)], False
    for line in arguments.get("command", "").split("\n"):
        # Codex allows an indented header, except within an update, where that is a line of the file.
        if header := _PATCH_HEADER.fullmatch(line.rstrip() if updating else line.strip()):
            found.append(header[2].strip())
            updating = header[1] in ("Update File", "Move to")
    return found
