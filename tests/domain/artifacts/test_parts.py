"""Each part that `resume` shows is quoted from where a note states it, or is not stated."""

import pytest

from passdown_domain.artifacts.format import NOTE_FRESHNESS, NOTE_LIMITATION
from passdown_domain.artifacts.orientation import MAX_EXCERPT_CHARS, orient, read_source
from passdown_domain.rubric.outline import MAX_CHARACTERS, abridged, parts_of
from tests.eval.notes import resumed
from tests.support.handoffs import artifact

SPARSE = "Date: 2026-03-04\n\n## Done\n\nAdded a key in retry.py."


def test_what_create_supplies_is_not_shown_as_the_authors():
    found = resumed(f"# Notes\n\n{SPARSE}\n\n## Blockers\n")
    assert (found.objective, found.blockers, found.proposed_next) == (None, None, None)
    assert found.progress == "Added a key in retry.py."


@pytest.mark.parametrize("heading", ["# Done", "## Done"])
def test_nor_is_the_heading_that_it_puts_over_the_opening_text(heading):
    assert resumed(f"{heading}\nAdded a key.").progress == "Added a key."


def test_nor_is_the_first_paragraph_that_the_first_release_supplied():
    supplied = {"freshness": [NOTE_FRESHNESS], "limitations": [NOTE_LIMITATION]}
    supplied |= dict.fromkeys(("summary", "resume_focus"), "Date: 2026-03-04")
    found = orient(read_source(artifact(**supplied, sections=[{"heading": "Notes", "body": SPARSE}]), "old.md"))
    assert (found.objective, found.proposed_next) == (None, None)


def test_a_summary_and_focus_given_beside_a_note_are_the_authors():
    found = orient(read_source(artifact(limitations=[NOTE_LIMITATION]), "new.md"))
    assert (found.objective, found.proposed_next) == ("Stop double charges.", "Replay the timeout.")


@pytest.mark.parametrize(
    ("announcement", "part"),
    [
        ("**Pending work**:", "next_step"),
        ("## Resume checklist", "next_step"),
        ("## 下一阶段建议", "next_step"),
        ("<next_action>", "next_step"),
        ("## What Changed", "progress"),
        ("### Known Bug", "blockers"),
    ],
)
def test_a_part_is_found_under_the_names_that_people_give_it(announcement, part):
    items = "- `users/__init__.py`, the **first** half\n- the cart"
    assert parts_of(f"# Notes\n\n{announcement}\n{items}\n\n## Links\nThe wiki.") == {part: items}


def test_a_label_takes_only_its_own_item():
    assert parts_of("- **Task ID:** CART-7\n- **From:** ann") == {}
    assert parts_of("- **Task:** merge the carts\n- **From:** ann") == {"objective": "merge the carts"}


def test_one_paragraph_gives_each_part():
    text = (
        "I want the cart to keep its items after sign-in. cart_test.py shows 3 of 5 items lost. A longer cookie "
        "did not help. I can't read the production log without the ops role. Merge the two carts in session.py."
    )
    assert parts_of(text) == {
        "objective": "I want the cart to keep its items after sign-in.",
        "progress": "cart_test.py shows 3 of 5 items lost.",
        "blockers": "I can't read the production log without the ops role.",
        "next_step": "Merge the two carts in session.py.",
    }


@pytest.mark.parametrize(
    "task",
    [
        "Add parse_size() to util.py. It should turn 10MB into 10000000.",
        "Rename the 3 columns in orders.sql, and update the report.",
        "# Task\n\nWrite a test for the 402 case in tests/test_retry.py.",
    ],
)
def test_an_untouched_task_has_no_progress(task):
    assert "progress" not in parts_of(task)


@pytest.mark.parametrize("unit", ["\n", "Words go on. ", "- item\n", "```\ncode\n```\n", "## Log\nAn entry.\n"])
def test_only_so_much_of_a_huge_note_is_read_and_its_parts_are_still_found(unit):
    note = f"## Goal\nShip it.\n\n## Log\n{unit * (1_000_000 // len(unit))}\n## Next\nAsk the bank.\n"
    found = orient(read_source(note.encode(), "huge.md"))
    assert len(abridged(note)) <= MAX_CHARACTERS
    assert (found.objective, found.proposed_next) == ("Ship it.", "Ask the bank.")


@pytest.mark.parametrize(
    "prompt", ["(what belongs here)", "- Main item:", "- **When:** [date]", "{summary}", "1. \n2. "]
)
def test_the_prompts_of_a_template_are_no_parts(prompt):
    headings = ("Goal", "Done", "Known issues", "Next steps")
    assert parts_of("# Handoff\n" + "".join(f"\n## {heading}\n{prompt}\n" for heading in headings)) == {}


def test_an_open_issue_is_found_where_it_is_told_in_passing():
    note = "## Next\n1. Tag the release.\n2. The Windows build is still untested."
    assert parts_of(note)["blockers"] == "The Windows build is still untested."


def test_an_unticked_box_is_a_step_and_no_progress():
    found = parts_of("## Status\n- [x] Bump the client to 3.1\n- [ ] Replace the drag library")
    assert found == {"progress": "Bump the client to 3.1", "next_step": "Replace the drag library"}


def test_the_objective_is_found_where_it_opens_the_state():
    found = parts_of("## Current state\nBuilding a booking page for the clinic. 12 of 14 tests pass.")
    assert found["objective"] == "Building a booking page for the clinic."


def test_a_blocker_is_found_outside_the_heading_for_open_issues():
    note = "I can't deploy without the signing key.\n\n## Known issues\nThe icon is blurry."
    assert parts_of(note)["blockers"] == "I can't deploy without the signing key.\nThe icon is blurry."


def test_an_empty_label_of_a_template_is_no_step():
    assert parts_of("## Next step\n- Most urgent unfinished feature:\n- Why it is next:") == {}


def test_a_tag_encloses_the_headings_within_it_and_is_no_title():
    found = resumed("<work_completed>\n\n## Keys\n- Step 1: made the host key.\n\n</work_completed>")
    assert "made the host key" in found.progress
    assert found.proposed_next is None
    assert resumed("<current_state>\nAll 9 tests pass.\n</current_state>").title == "All 9 tests pass."


def test_the_date_in_a_title_is_no_objective():
    assert "objective" not in parts_of("# Handoff: Mon Mar 2 09:15:00 UTC 2026\n\n## Done\nAdded a key.")


@pytest.mark.parametrize(
    ("title", "objective"),
    [
        ("Handoff: cart merge", "cart merge"),
        ("Continue here — Phase 4: offline sync", "Phase 4: offline sync"),
        ("Handoff: 修复登录 超时问题", "修复登录 超时问题"),
        ("Stop retrying declined cards", "Stop retrying declined cards"),
        ("Handoff: Plant Pal", None),
        ("Handoff from Ann to Bo", None),
        ("End of day handoff", None),
        ("Session handoff (2026-03-04)", None),
    ],
)
def test_a_title_is_the_objective_only_if_it_names_the_work(title, objective):
    assert parts_of(f"# {title}\n\n## Done\nAdded a key.").get("objective") == objective


def test_a_summary_is_the_objective_rather_than_a_title():
    found = orient(read_source(artifact(title="Handoff: rewrite the billing retry loop"), "new.md"))
    assert found.objective == "Stop double charges."


def test_a_label_is_kept_where_its_value_needs_it():
    assert parts_of("Open pull requests: 3\n\nNext step: merge them.") == {
        "blockers": "Open pull requests: 3",
        "next_step": "merge them.",
    }


def test_a_long_account_gives_up_its_background_before_its_results():
    background = "".join(f"- Branch `topic-{number}` is a working copy of the repository\n" for number in range(20))
    result = "- Fixed the rounding in tax.py, and all 41 tests pass now."
    progress = resumed(f"# Notes\n\n## State\n{background}{result}\n").progress
    assert progress.endswith(f"{result} …")
    assert len(progress) <= MAX_EXCERPT_CHARS


def test_a_long_list_of_steps_is_quoted_from_its_start_with_no_gap():
    steps = ["- Back up the database.", f"- Compare {'the old and the new rows, ' * 40}then sign off.", "- Drop it."]
    assert parts_of("## Next\n" + "\n".join(steps), room=200)["next_step"].startswith("Back up the database. …")


@pytest.mark.parametrize("above", ["**Priority:** P1", "## Steps\n1. Open a project\n2. Delete its folder"])
def test_a_bugs_priority_and_reproduction_are_not_its_next_step(above):
    assert parts_of(f"# Login bug\n\n{above}\n\n## Remaining\n- Patch auth.py")["next_step"] == "Patch auth.py"


def test_what_stands_under_its_own_heading_is_quoted_however_vague():
    found = parts_of("## Blockers\nSome tests are flaky.\n\n## Next steps\nKeep investigating.")
    assert found == {"blockers": "Some tests are flaky.", "next_step": "Keep investigating."}


def test_a_selection_keeps_the_subheading_that_it_stands_under():
    tables = "".join(f"- Migrated table t{number} and verified 2000 rows\n" for number in range(30))
    note = f"## Progress\n### Production\n- Untouched so far\n### Staging only\n{tables}"
    assert "Staging only\n- Migrated table t0 " in parts_of(note, room=1000)["progress"]


def test_past_trouble_does_not_contradict_a_note_that_has_no_blockers():
    note = "## Blockers\nNone.\n\n## Progress\nThe export still failed on Monday. I fixed that in csv.py."
    assert parts_of(note)["blockers"] == "None."


def test_a_sentence_quoted_for_another_part_keeps_its_label():
    assert parts_of("Not done: the rollback script is still untested.") == {
        "blockers": "Not done: the rollback script is still untested.",
        "next_step": "the rollback script is still untested.",
    }


def test_advice_for_when_something_breaks_is_no_blocker():
    assert "blockers" not in parts_of("## If something's broken\n```\ndocker compose restart\n```")


def test_a_line_of_git_status_is_quoted_whole():
    assert parts_of("## Changed\n- `?? retry.py`")["progress"] == "`?? retry.py`"


def test_a_step_is_quoted_with_its_fallback():
    steps = "- Run the migration.\n- If it fails: restore the dump."
    assert parts_of(f"## Next\n{steps}") == {"next_step": steps}
