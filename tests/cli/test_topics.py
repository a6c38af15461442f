import json
import re

from tests.support.cli import Cli
from tests.support.topics import NOTES, specification


def test_the_specifications_topic_loads_unchanged_and_judges_its_examples(lite, tmp_path):
    passdown, (path, document, examples) = Cli(lite), specification()
    assert "handoffs, revision 2 (enforces)" in passdown("topic", "load", path).stdout
    shown = passdown.json("topic", "show")
    assert shown == document | {"revision": 2, "seq": shown["seq"]}
    for example, digest in examples:
        parent = tmp_path / "parent.md"
        parent.write_text(example.get("discussion", {}).get("parent", ""), "utf-8")
        options = ["--parent", parent] if "discussion" in example else []
        verdict = passdown.json("check", example["body"], *options, status=int(example["expected_outcome"] == "reject"))
        assert (verdict["outcome"], verdict["rules_sha256"]) == (example["expected_outcome"], digest)


def test_what_show_prints_can_be_edited_and_loaded_under_any_name(lite):
    passdown = Cli(lite)
    document = passdown.json("topic", "show")
    document["rules"][0]["clause"] = "Show \x1b[2Jresults."
    document["replies"]["rules"].pop()
    edited = passdown("topic", "load", "-", stdin=json.dumps(document)).stdout
    assert r"1. Show \x1b[2Jresults. [checks: objective, result]" in edited
    copied = passdown("topic", "load", "-", "--name", "copy", stdin=f"```json\n{json.dumps(document)}\n```\n").stdout
    assert "results. [no check: only a model judge can decide it]" in copied
    assert "Say what you set out to do" in passdown("topic", "show", "--revision", 1).stdout
    rows = [line.split()[:3] for line in passdown("topic", "list").stdout.splitlines()[1:]]
    assert rows == [["copy", "1", "enforces"], ["handoffs", "2", "enforces"], ["backlog", "0", "enforces"]]
    assert "assigns no work" in passdown("policy").stdout


def test_a_document_that_cannot_be_read_says_why(lite):
    passdown = Cli(lite)
    for text, status, cause in [
        (json.dumps(NOTES), 2, "give --name"),
        ('{"topic": "notes",\n}', 1, "Standard input is not JSON: .* at line [12]"),
        ('{"topic": "notes", "rules": [], "rules": []}', 1, "`rules` is given more than once"),
        ('{"topic": "notes", "version": NaN}', 1, "NaN is not a JSON value"),
        ("\n", 1, "is empty"),
        ("[]", 1, "one JSON object"),
        (" " * 2**20 + "{}", 1, "more than 1,048,576 bytes"),
    ]:
        assert re.search(cause, passdown("topic", "load", "-", stdin=text, status=status).stderr)
