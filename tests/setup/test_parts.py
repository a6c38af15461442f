"""What goes into a user's file leaves the rest of it as it was."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown.setup.files import Text
from passdown.setup.json_entry import JsonEntry
from passdown.setup.parts import Block, TomlTable, TomlTableAndSetting, WholeFile
from passdown.setup.products import SKILL

ENTRY, TABLE, BLOCK = JsonEntry({"command": "passdown"}), TomlTable('command = "passdown"\n'), Block("Claim first.\n")
TEXT = st.text('a/*,}"\\é\n', max_size=5)
VALUES = st.recursive(st.none() | TEXT, lambda each: st.lists(each) | st.dictionaries(TEXT, each), max_leaves=4)
OBJECTS = st.dictionaries(TEXT, VALUES, max_size=3)


def keeps(before, after):
    rest = iter(after)
    return all(character in rest for character in before)


@settings(max_examples=60)
@given(OBJECTS, st.none() | OBJECTS, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_any_json_gains_the_entry_and_nothing_else(others, servers, indent, sort):
    document = others if servers is None else others | {"mcpServers": servers}
    body = json.dumps(document, indent=indent, sort_keys=sort, ensure_ascii=False)
    added = ENTRY.add(body)
    assert json.loads(added) == others | {"mcpServers": (servers or {}) | {"passdown": ENTRY.entry}}
    assert keeps(body, added)
    assert ENTRY.add(added) == added
    assert json.loads(ENTRY.remove(added)) == others | {"mcpServers": servers or {}}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_json_comments_stay_beside_what_they_describe(ending):
    body = '/* { */ {\n    "mcpServers": {\n        "a": {"url": "http://a"} // the a, }\n    }\n}'
    wanted = body.replace(
        "} // the a, }", '}, // the a, }\n        "passdown": {\n            "command": "passdown"\n        }'
    )
    body, wanted = body.replace("\n", ending), wanted.replace("\n", ending)
    assert ENTRY.add(body) == wanted
    assert ENTRY.remove(wanted) == body


@pytest.mark.parametrize("body", ["", " \n", "// none yet", '{"mcpServers": {"a": [1,],},}', '{"mcpServers": {/**/}}'])
def test_json_as_people_type_it_is_taken(body):
    added = ENTRY.add(body)
    assert keeps(body, added)
    assert ENTRY.add(added) == added != body
    assert "passdown" not in ENTRY.remove(added)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "body", ["", "# Mine\n", '[mcp_servers.a]\ncommand = "a" # kept\n', 'mcp_servers.a.url = "a"\n']
)
def test_toml_gains_a_table_and_loses_only_that(body, ending):
    body, later = body.replace("\n", ending), f"{ending}# Later{ending}[tui]{ending}"
    added = TABLE.add(body)
    assert added.startswith(body)
    assert tomllib.loads(added)["mcp_servers"]["passdown"] == {"command": "passdown"}
    assert TABLE.remove(added + later) == body + later


def test_an_entry_or_a_skill_that_the_user_made_their_own_stays():
    for part, body in (
        (ENTRY, '{"mcpServers": {"passdown": {"command": "uvx"}}}'),
        (TABLE, '[mcp_servers.passdown]\ncommand = "uvx"\n'),
        (WholeFile(SKILL), "---\nname: passdown\n---\nOur way.\n"),
    ):
        assert part.add(body) == body


def test_an_older_block_or_skill_is_brought_up_to_date_in_place():
    old = Block("Old.\n").add("Above\r\n") + "Below\r\n"
    assert BLOCK.add(old) == old.replace("Old.", "Claim first.")
    assert BLOCK.remove(old) == "Above\r\nBelow\r\n"
    assert WholeFile(SKILL).add(SKILL.replace("Resume", "Old")) == SKILL


@pytest.mark.parametrize(
    ("part", "body", "cause"),
    [
        (ENTRY, "[]", "must hold an object"),
        (ENTRY, '{"mcpServers": []}', "is an object too"),
        (ENTRY, '{"a": "unended', "Unterminated"),
        (TABLE, "model = ", "Invalid value"),
        (TABLE, "mcp_servers = 1", "must be a table"),
        (TABLE, "mcp_servers = {}", "written inline"),
        (BLOCK, "<!-- passdown:end -->", "marker"),
        (BLOCK, BLOCK.add("") * 2, "marker"),
    ],
)
def test_what_makes_no_sense_is_refused_with_its_cause(part, body, cause):
    with pytest.raises(ValueError, match=cause):
        part.add(body)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_keeps_its_encoding_and_its_mark(encoding, mark):
    text = Text.of(f"{mark}Café\r\n".encode(encoding), "AGENTS.md")
    assert text.with_body(text.body + "é") == f"{mark}Café\r\né".encode(encoding)


@pytest.mark.parametrize(
    "body",
    ["", 'model = "m"\r\n', '# Mine\n[tui]\ntheme = "a"\n', "#:schema x.json\r\n[tui]\r\n", "grace = 0\n[tui]\n"],
)
def test_a_setting_of_the_whole_file_stands_before_every_table_and_the_users_own_wins(body):
    part = TomlTableAndSetting('command = "passdown"\n', setting="grace = 9\n")
    longer = part.add(body)
    assert tomllib.loads(longer) == {"grace": 9, "mcp_servers": {"passdown": {"command": "passdown"}}} | tomllib.loads(
        body
    )
    assert (part.add(longer), part.remove(longer)) == (longer, body)
    assert longer.startswith("#:schema") == body.startswith("#:schema")
