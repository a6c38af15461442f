"""What agents are told to do can be done."""

import json
import re
import shlex
from pathlib import Path

import click
import httpx
import pytest

from passdown.cli.main import passdown
from passdown.cli.spec_handoff import commands as spec_handoff
from passdown.mcp import catalogue
from passdown.mcp.catalogue import TOOLS
from passdown.setup.products import INSTRUCTIONS, SKILL
from passdown_domain.leases.rules import TTL_DEFAULT
from tests.support.cli import Cli
from tests.support.texts import HANDOFF

MANUAL = (Path(__file__).parents[2] / "docs/agents.md").read_text()
LLMS_TXT = (Path(__file__).parents[2] / "app/passdown/server/http/llms.txt").read_text()
[SPEC_HANDOFF] = [each for each in vars(spec_handoff).values() if isinstance(each, click.Group)]


@pytest.mark.parametrize("text", [SKILL, INSTRUCTIONS, MANUAL], ids=["skill", "instructions", "manual"])
def test_every_command_and_flag_that_is_mentioned_exists(text):
    mentioned = re.findall(r"(?:`|^)((?:passdown|spec-handoff) [^`#\n]+)", text, re.MULTILINE)
    assert len(mentioned) > 5
    for line in mentioned:
        program, *words = shlex.split(line.partition(" -- ")[0])  # What follows is another program's.
        command = {"passdown": passdown, "spec-handoff": SPEC_HANDOFF}[program]
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if re.match(r"--\w", word)} <= flags, line


def test_the_skill_is_well_formed_and_names_real_tools_and_limits():
    name, description = re.match(r"---\nname: (.+)\ndescription: (.+)\n---\n", SKILL).groups()
    assert name == "passdown"
    assert len(description) <= 1024
    assert ": " not in description, "YAML would read it as a mapping"
    tools = re.findall(r"`(\w+)`", re.search(r"The MCP tools (.+?) do the same", SKILL, re.DOTALL)[1])
    assert set(tools) <= set(TOOLS)
    assert all(f"lasts {TTL_DEFAULT // 60} minutes" in text for text in (SKILL, INSTRUCTIONS))


@pytest.mark.parametrize(
    ("text", "released_bytes"),
    [(INSTRUCTIONS, 800), (SKILL, 3784), (LLMS_TXT, 2854), (catalogue.INSTRUCTIONS, 486)],
    ids=["instructions", "skill", "llms.txt", "mcp"],
)
def test_each_teaches_the_whole_loop_in_at_most_a_third_more_bytes_than_at_af3964a(text, released_bytes):
    """Every agent pays for them in each context."""
    assert len(text.encode()) <= released_bytes * 4 // 3
    assert [
        step for step in ("brief", "next", "ask", "wait", "submit", "review") if not re.search(rf"(?i)\b{step}", text)
    ] == []


def test_the_skills_way_to_name_one_of_several_leases_works(lite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PASSDOWN_REPOSITORY", "example.org/shop")
    cli, thread = Cli(lite, "bo"), lite.admin.post(HANDOFF).id
    cli("claim", thread)
    cli("claim", "path:src/billing/")
    for line in re.findall(r"`passdown (.+?)`", SKILL.splitlines()[-1]):
        cli(*line.replace("THREAD", thread).split())
    assert (lite.admin.thread(thread).state, lite.admin.leases().items) == ("done", [])


def test_llms_txt_is_open_and_works_from_top_to_bottom(lite):
    guide = httpx.get(f"{lite.url}/llms.txt", verify=False, trust_env=False)
    assert guide.headers["content-type"].startswith("text/plain")

    http, ids = lite.http("bo"), {}
    for method, path, body in re.findall(r"^    (GET|POST) (\S+) ?(.*)$", guide.text, re.MULTILINE):
        for name, value in ids.items():
            path, body = path.replace(name, value), body.replace(name, value)
        who = lite.http() if path.endswith("/review") else http
        answer = who.request(method, path, json=json.loads(body) if body else None)
        assert answer.status_code in (200, 201), (path, answer.text)
        found = answer.json()
        assert found.get("items", found.get("candidates")) != [] or "state=open" in path
        if name := {"th_": "THREAD", "ls_": "LEASE", "qu_": "QUESTION"}.get(found.get("id", "")[:3]):
            ids[name] = found["id"]
        if path.endswith("/submit"):
            ids["SUBMISSION"] = found["conversation"]["submission"]["id"]
        if path.endswith("/questions"):
            lite.admin.answer(found["id"], "No.")

    assert lite.admin.thread(ids["THREAD"]).state == "done"
    refusals = http.get("/schema/openapi.json").json()["components"]["schemas"]
    for status, code in re.findall(r"(4\d\d) `(\w+)`", guide.text):
        assert refusals[f"problem.{code}"]["properties"]["status"] == {"const": int(status)}
