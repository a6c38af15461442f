"""The hooks go into the agents' settings and out again, and all else there stays."""

import json

import pytest

from passdown.hook.products import EVENTS, FILES
from passdown.setup.hook_entries import HookEntries
from passdown.setup.splicing import parsed

LINT = {"type": "command", "command": "lint ] } // not a comment"}
SETTINGS = {"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"PreToolUse": [{"hooks": [LINT]}], "Stop": []}}


def test_the_entries_are_as_the_products_document_them_and_never_change():
    """Codex would ask every user to approve them again."""
    handler = {"type": "command", "command": "passdown-hook codex", "timeout": 10}
    assert json.loads(HookEntries("codex").add("")) == {
        "hooks": {
            "SessionStart": [{"hooks": [handler]}],
            "UserPromptSubmit": [{"hooks": [handler]}],
            "PreToolUse": [{"matcher": "apply_patch", "hooks": [handler]}],
            "PostToolUse": [{"hooks": [handler]}],
        }
    }
    cursor = json.loads(HookEntries("cursor").add(""))
    assert cursor["version"] == 1
    assert cursor["hooks"]["preToolUse"] == [
        {"matcher": "Write|Delete", "command": "passdown-hook cursor", "timeout": 10}
    ]


@pytest.mark.parametrize("indent", [None, 4, "\t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_users_own_settings_and_hooks_stay(indent, ending):
    part, body = HookEntries("claude"), f"// Ours\n{json.dumps(SETTINGS, indent=indent)}\n".replace("\n", ending)
    longer = part.add(body)
    rest = iter(longer)
    assert all(character in rest for character in body)
    assert "\n" not in longer.replace(ending, "")
    assert parsed(longer)["hooks"]["PreToolUse"][0] == {"hooks": [LINT]}
    assert (part.missing(body), part.missing(longer), part.add(longer)) == (list(EVENTS["claude"]), [], longer)
    assert parsed(part.remove(longer)) == SETTINGS
    assert indent is None or part.remove(longer) == body


def test_a_handler_that_the_user_has_changed_or_joined_is_respected():
    ours = {"type": "command", "command": "/opt/bin/passdown-hook claude"}
    part, body = HookEntries("claude"), json.dumps({"hooks": {"PreToolUse": [{"hooks": [LINT, ours]}, "odd"]}})
    assert parsed(part.add(body))["hooks"]["PreToolUse"] == [{"hooks": [LINT, ours]}, "odd"]
    assert parsed(part.remove(part.add(body))) == {"hooks": {"PreToolUse": [{"hooks": [LINT]}, "odd"]}}


@pytest.mark.parametrize("body", ["[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"hooks": '])
def test_settings_that_make_no_sense_are_refused(body):
    with pytest.raises(ValueError, match=r"must|Expecting"):
        HookEntries("claude").add(body)


def test_they_can_be_left_out_and_that_is_remembered(cli):
    def written(*flags):
        files = cli.json("setup", *FILES, *flags)["files"]
        return [files.get(name) for name in FILES.values()]

    assert written("--no-agent-hooks") == written() == [None] * 3
    assert written("--agent-hooks") == ["create"] * 3
    assert written("--no-agent-hooks") == ["delete"] * 3
    assert written() == [None] * 3


def test_undo_keeps_what_the_user_has_added_since(cli, shop):
    cli("setup", *FILES)
    claude, codex, cursor = (shop / name for name in FILES.values())
    claude.write_text(json.dumps(json.loads(claude.read_text()) | {"model": "m"}))
    for file in (codex, cursor):
        file.write_text(json.dumps(json.loads(file.read_text()), sort_keys=True))
    cli("setup", "--undo")
    assert json.loads(claude.read_text()) == {"hooks": {}, "model": "m"}
    assert (codex.exists(), cursor.exists()) == (False, False)
