import subprocess
import sys

import pytest
from msgspec.structs import replace

from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.fields import Fields, next_step, render, sections, strip_template, template
from passdown_domain.rubric.judge import Draft, judge

ENGLISH = Fields(
    objective="Make the import finish in an hour",
    completed_work=["Timed every stage", "Geocoding takes 52 of 71 minutes"],
    evidence="timings.md",
    failed_attempts="none",
    hypotheses="Many addresses repeat",
    next_step="Count distinct addresses in feed.csv. Use the August file.",
    progress_criterion="A repeat rate",
    blockers="No access to production",
)
JAPANESE = Fields(
    objective="取り込みを一時間以内に終える",
    completed_work="各段階の時間を測定した",
    evidence="timings.md",
    failed_attempts="なし",
    next_step="重複する住所を数える",
    progress_criterion="重複率が分かること",
)
GERMAN = Fields(
    objective="Der Import soll in einer Stunde fertig sein",
    completed_work="Ich habe die Stufen gemessen und das Ergebnis ist in timings.md",
    failed_attempts="keine",
    next_step="Die doppelten Adressen zählen",
    progress_criterion="Eine Quote für die Wiederholungen",
)


def failed(fields, parent=None):
    verdict = judge(HANDOFFS, Draft(render(fields), fields, parent=parent))
    return [finding.rule for finding in verdict.findings if finding.status == "fail"]


def test_fields_render_as_labelled_paragraphs():
    fields = Fields(next_step=" Rerun it ", evidence=["a.log", "", "b.log"], inputs="")
    assert render(fields) == "Evidence:\n- a.log\n- b.log\n\nNext step: Rerun it"


@pytest.mark.parametrize("fields", [ENGLISH, JAPANESE, GERMAN])
def test_fields_work_in_any_language(fields):
    assert failed(fields) == []


@pytest.mark.parametrize("fields", [ENGLISH, JAPANESE])
@pytest.mark.parametrize("filler", [None, "", "n/a", "TBD", "...", ["-", "todo"], "<fill in>", "未定"])
@pytest.mark.parametrize(
    ("name", "rule"), [("objective", 1), ("failed_attempts", 2), ("next_step", 3), ("progress_criterion", 3)]
)
def test_filler_fails_where_substance_is_needed(fields, filler, name, rule):
    assert failed(replace(fields, **{name: filler})) == [rule]


def test_english_fields_are_also_read():
    assert failed(replace(ENGLISH, next_step="Keep going and see what happens")) == [3]


def test_a_reply_in_fields_needs_progress_or_an_obstacle_and_an_ending():
    parent = render(JAPANESE)
    assert failed(Fields(missing_information="八月のファイルがない", next_step="管理者に依頼する"), parent) == []
    assert failed(Fields(addresses="住所の重複について"), parent) == [2, 3]


@pytest.mark.parametrize("kind", ["post", "reply"])
def test_an_untouched_template_is_empty(kind):
    assert strip_template(template(kind).replace("\n", "\r\n")) == ""


def test_a_template_keeps_only_what_was_written():
    text = template("post").replace("Objective: ", "Objective: Ship it\n# My heading")
    text = text.replace("Evidence: ", "Evidence:\n- a.log")
    assert strip_template(text) == "Objective: Ship it\n# My heading\n\nEvidence:\n- a.log"


@pytest.mark.parametrize(
    ("report", "progress"),
    [
        ("tests/test_retry.py shows 14 attempts for one card.", "tests/test_retry.py shows 14 attempts for one card."),
        ("I tried 3 delays. retry.log has 14 lines.", "retry.log has 14 lines."),
        ("I tried 3 delays.", None),
    ],
)
def test_a_finding_that_speaks_of_attempts_is_progress_where_there_is_no_other(report, progress):
    text = f"Goal: stop the retries. {report} Lowering max_retries did not help. Progress means 2 attempts."
    assert sections(text).get("progress") == progress


def test_rendered_fields_give_their_sections_back():
    assert sections(render(ENGLISH)) == {
        "objective": ENGLISH.objective,
        "progress": "- Timed every stage\n- Geocoding takes 52 of 71 minutes",
        "blockers": ENGLISH.blockers,
        "next_step": ENGLISH.next_step,
    }
    assert next_step(render(JAPANESE)) == JAPANESE.next_step


@pytest.mark.parametrize(
    "body",
    [
        "Goal: a fast import. Next step: Rerun the import with 8 workers. Progress is under an hour.",
        "## Goal\nA fast import\n\n## Next steps\n\n- Rerun the import with 8 workers.\n\n## Notes\nNone",
        "I want a fast import. It takes 71 minutes. Rerun the import with 8 workers. An hour would do.",
        '{"goal": "a fast import", "next_step": "Rerun the import with 8 workers."}',
        "goal: a fast import\nnext: |\n  Rerun the import with 8 workers.",
        "| Goal | a fast import |\n|---|---|\n| Next | Rerun the import with 8 workers. |",
    ],
)
def test_the_next_step_is_found_in_any_layout(body):
    assert next_step(body) == "Rerun the import with 8 workers."


def test_a_text_without_a_step_has_none():
    assert next_step("The import takes 71 minutes.\n\nNext step: TBD") is None


def test_a_client_can_import_the_structs_without_the_judge():
    code = "import sys, passdown_domain.rubric.fields, passdown_domain.rubric.verdict; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "rubric.fields" in loaded
    assert "rubric.reading" not in loaded
