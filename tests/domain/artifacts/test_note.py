import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.artifacts.errors import InvalidPayload
from passdown_domain.artifacts.format import render
from passdown_domain.artifacts.note import mentioned_paths, note_fields
from passdown_domain.artifacts.payload import validate
from passdown_domain.rubric.outline import parts_of
from tests.support.handoffs import CREATED_AT, NOTE, artifact


def rendered(note):
    fields = {"cwd": "/srv/shop", "source_refs": ["."]} | note_fields(note, "note.md")
    return render(validate(fields), CREATED_AT).decode()


def test_a_note_gives_its_own_metadata():
    fields = note_fields(NOTE, "note.md")
    assert fields["title"] == "Billing retry: stop double charges"
    assert fields["summary"] == "Make the café's retry idempotent."
    assert fields["resume_focus"] == "Replay the timeout."
    assert fields["keywords"] == ["billing", "retry", "stop", "double", "charges"]


def test_a_tidy_note_is_the_body_as_it_stands():
    assert rendered(NOTE).endswith(f"\n---\n\n{NOTE}")


def test_sections_past_the_limit_are_kept():
    note = "# Title\n" + "".join(f"\n## Part {n}\n\nText {n}\n" for n in range(40))
    assert rendered(note).endswith(note)


def test_a_long_section_is_split_at_its_subheadings_and_keeps_its_role():
    days = [f"### Day {n}\n\n{'😀 ' * 1700}one\n\n{'word ' * 1050}two" for n in range(3)]
    note = "# Title\n\n## Progress\n\n" + "\n\n".join(days) + "\n\n## Next\n\nAsk.\n"
    sections = note_fields(note, "note.md")["sections"]
    assert [each["heading"] for each in sections] == ["Progress", "Progress (continued)", "Next"]
    assert sections[1]["body"] == days[2]
    assert rendered(note).replace("## Progress (continued)\n\n", "").endswith(note)
    assert parts_of(rendered(note).partition("\n---\n")[2])["progress"].endswith("word two")


@pytest.mark.parametrize(
    "unit", ["Paragraph {}\ngoes on.\n\n", "- Item {}\n  goes on.\n", "```\n{}\n\n# code\n```\n\n"]
)
def test_a_long_section_without_subheadings_is_split_between_its_blocks(unit):
    blocks = [unit.format(n) for n in range(4000)]
    text = rendered("# Title\n\n" + "".join(blocks))
    assert "## Notes (continued)" in text
    assert all(block.strip() in text for block in blocks)


def test_many_sections_are_kept_though_the_last_could_not_hold_the_rest():
    note = "# Title\n" + "".join(f"\n## Part {n}\n\n{'word ' * 800}end\n" for n in range(60))
    assert rendered(note).endswith(note)


def test_an_artifact_is_a_note_that_gives_itself():
    assert rendered(artifact().decode()) == artifact().decode()


@pytest.mark.parametrize(
    "note",
    [
        "Fix it\n======\n\ntext",
        "# Fix it #\ntext",
        "#\xa0Fix\xa0it\ntext",
        "## Fix it\n\n### Goal\ntext",
        "Fix it\nand more",
        "---\ntitle: Fix it\ntags: [a]\n---\ntext",
    ],
)
def test_the_title_is_found_in_any_style(note):
    assert note_fields(note, "note.md")["title"] == "Fix it"


LINES = ["# w", "## w", "### w", "w", "", "---", "===", "```", "w: w", "- w", "Next: w", "## " + "w " * 99]


@given(st.lists(st.sampled_from(LINES), max_size=10))
def test_every_note_makes_a_valid_handoff_that_keeps_its_words(lines):
    numbers = iter(range(10_000))
    note = re.sub("w", lambda _: f"w{next(numbers)}x", "\n".join([*lines, "w"]))
    assert set(re.findall(r"w\d+x", note)) == set(re.findall(r"w\d+x", rendered(note)))


def test_keywords_keep_their_accents_and_vowel_signs():
    assert note_fields("# Cafe\u0301: भुगतान - C++", "note.md")["keywords"] == ["café", "भुगतान", "c++"]


def test_an_empty_note_is_refused():
    with pytest.raises(InvalidPayload, match="empty"):
        note_fields(" \n", "note.md")


@pytest.mark.parametrize(
    "note",
    [
        "Goal: ship\nDone: tests\nBlocked on: keys\nNext step: ask",
        "**Goal:** ship\n\n**Progress**\n\ntests\n\n**Blockers**: keys\n\nTODO:\nask\n\nUnrelated.",
        "- Objective: ship\n- Status: tests\n- Blocker: keys\n- Next: ask",
        "# The next release\nGoal\n----\nship\n\n## What I did\ntests\n## Open issues\nkeys\n## Next\nask",
        "## 目标\nship\n## 进展\ntests\n## 阻塞\nkeys\n## 下一步\nask",
    ],
)
def test_roles_are_read_from_headings_and_labels(note):
    assert parts_of(note) == {"objective": "ship", "progress": "tests", "blockers": "keys", "next_step": "ask"}


def test_mentions_are_paths_inside_the_repository():
    text = "See `my docs/a.md`, src/b.py:3 and (c.txt). Not ../d.py, /etc/e.conf or https://example.com/f."
    assert set(mentioned_paths(text)) == {"my docs/a.md", "docs/a.md", "src/b.py", "c.txt"}
