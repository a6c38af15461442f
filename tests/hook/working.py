"""A working copy, and the events that each coding agent sends from it, as their manuals give them."""

import json
from contextlib import chdir

from passdown.hook import products
from passdown.hook.answering import answer
from passdown.setup import linking
from tests.support.cli import Cli

PRODUCTS = ("claude", "codex", "cursor")


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])}


class Copy:
    def __init__(self, server, top):
        self.top, self._cli = top, Cli(server)
        self._cli.environment = {}

    def run(self, *arguments):
        with chdir(self.top):
            return self._cli.json(*arguments)

    @property
    def name(self):
        return self.run("whoami")["name"]

    def link(self):
        """What the hook's first event has done, without the wait for another process."""
        with chdir(self.top):
            linking.store(self.top)

    def event(self, product, name, **more):
        if product == "cursor":
            own = {"conversation_id": "c1", "cursor_version": "2.4", "workspace_roots": [str(self.top)], "cwd": ""}
            return {"hook_event_name": name[0].lower() + name[1:], **own, **more}
        return {"hook_event_name": name, "session_id": "s1", "cwd": str(self.top), **more}

    def edit(self, product, path, **more):
        if product == "codex":
            tool = {"tool_name": "apply_patch", "tool_input": patch(f"*** Add File: {path}", "+x")}
        else:
            tool = {"tool_name": "Write", "tool_input": {"file_path": str(self.top / path), "content": "x"}}
        return self.event(product, "PreToolUse", **tool | more)

    def told(self, product="claude", name="PostToolUse", **more):
        """The context that an event adds, or None."""
        if (output := output_for(product, self.event(product, name, **more))) is None:
            return None
        if product == "cursor":
            assert list(output) == ["additional_context"]
            return output["additional_context"]
        text = output["hookSpecificOutput"]["additionalContext"]
        assert output == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        return text

    def denied(self, path, product="claude", **more):
        """Why an edit is denied, or None. No other answer to an edit is right."""
        if (output := output_for(product, self.edit(product, path, **more))) is None:
            return None
        if product == "cursor":
            assert output == {
                "permission": "deny",
                **dict.fromkeys(("user_message", "agent_message"), output["agent_message"]),
            }
            return output["agent_message"]
        reason = output["hookSpecificOutput"].pop("permissionDecisionReason")
        assert output == {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}
        return reason


def output_for(product, event):
    said = []
    if read := products.read(product, json.dumps(event).encode()):
        answer(read, said.append)
    assert len(said) <= 1
    return said[0] if said else None
