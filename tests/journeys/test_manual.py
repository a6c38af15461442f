"""The manual's examples are run as they are written, and its links and commands exist."""

import re
import shlex
import subprocess
import sys
from itertools import takewhile

import click
import pytest
from click.testing import CliRunner

from passdown.cli.main import passdown
from passdown.cli.spec_handoff.commands import command as spec_handoff
from tests.support.cli import Cli
from tests.support.handoffs import commit, git, repository
from tests.support.manual import blocks, play, steps
from tests.support.servers import App, ServerProcess
from tests.support.shared import ROOT

PAGES = sorted(str(path.relative_to(ROOT)) for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")))
WITH_EXAMPLES = [page for page in PAGES if steps(page) and page not in ("README.md", "docs/guide.md")]
PROGRAMS = {"passdown": passdown, "spec-handoff": spec_handoff}
FILES = {
    "Makefile": "test:\n\t@echo 212 passed\n",
    "src/billing/retry.py": "one\n",
    "note.md": blocks("docs/topics.md", "markdown")[0],
    ".beads/issues.jsonl": '{"id": "bd-4f2a", "title": "Store carts", "status": "open", "priority": 1}\n',
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The reader's git clone."""
    root = repository(tmp_path)
    git(root, "remote", "add", "origin", "git@example.org:acme/shop.git")
    commit(root, FILES)
    monkeypatch.chdir(root)
    return root


def invoke(command, environment):
    words = shlex.split(command, comments=True)
    variables = dict(word.split("=", 1) for word in takewhile(lambda word: "=" in word, words))
    program, *arguments = words[len(variables) :]
    if program not in PROGRAMS:
        return subprocess.getstatusoutput(command)
    result = CliRunner().invoke(PROGRAMS[program], arguments, env=environment | variables, catch_exceptions=False)
    return result.exit_code, result.output


def test_the_readme_and_the_python_examples_work_after_a_first_start(home, shop):
    with ServerProcess(home) as server:
        play("README.md", lambda _, command, __: invoke(command, {}))
        for program in blocks("docs/api.md", "python"):
            subprocess.run([sys.executable, "-c", program], check=True)
        done = [thread.title for thread in server.admin.threads(state="done").items]
        assert done == ["Store carts", "Rotate the staging keys"]


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_a_pages_example_prints_what_it_shows(page, shop, tmp_path):
    with App(f"sqlite:///{tmp_path / 'passdown.db'}") as server:
        people = {step.prompt: Cli(server, step.prompt or "admin") for step in steps(page)}
        play(page, lambda prompt, command, _: invoke(command, people[prompt].environment))


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", path.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    source = ROOT / page
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text()):
        target = source.parent / file if file else source
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(([^)#]+\.md)", (ROOT / "README.md").read_text()))
    assert set(PAGES) - listed == {"README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_that_is_mentioned_exists(page):
    for program, rest in re.findall(r"(?m)(?:`|^|\$ )(passdown|spec-handoff) ([^`#|\n]+)", (ROOT / page).read_text()):
        command, words = PROGRAMS[program], re.sub(r"^--profile \S+", "", rest).partition(" -- ")[0].split()
        while isinstance(command, click.Group) and words and words[0][0].islower():
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if re.fullmatch(r"--[\w-]+", word)} <= known | {"--help"}, rest
