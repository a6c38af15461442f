"""Texts that are easy to misread, and layouts that must not matter."""

import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.judge import Draft, judge
from passdown_domain.rubric.reading.labels import Section, section_named
from passdown_domain.rubric.reading.sentences import MAX_SENTENCES, read
from tests.eval.rubric import HERE, load

POST = (
    "Goal: stop billing from retrying declined cards. tests/test_retry.py shows 14 attempts for one card. "
    "Lowering max_retries did not help. Still open: HTTP 402 counts as a passing fault. "
    "Next step: handle 402 in billing/errors.py. Progress means one attempt."
)
SILENT = POST.replace("Lowering max_retries did not help. ", "")
EXPORT = (
    "Goal: invoices export as one row each. The Acme invoice in out/acme.csv opens as two rows in Excel. Quoting "
    "did not help. Next step: pass newline='' to open() in billing/export.py. Progress means one row in Excel."
)
SIZES = "Add parse_size() to util.py\n\nIt turns strings such as 10MB into bytes, with a round-trip test."
TAX = (
    "Goal: record the tax cases. 12 of 16 are in tests/tax. Mocking the rates failed. Blocker: the sandbox account "
    "has expired. Next step: renew it and record the 4 Canadian cases. Progress means 16 of 16."
)
SIZES_DONE = (
    "parse_size is in 5decbac and handles kB, KiB and GNU suffixes. "
    "I haven't written the round-trip test yet; that's next."
)


def failures(body, parent=None):
    return {f.rule: f for f in judge(HANDOFFS, Draft(body, parent=parent)).findings if f.status == "fail"}


@pytest.mark.parametrize(
    "body",
    [
        POST.replace(" Still open:", "\nStill open:"),
        f"- **To:** Next billing owner\n\n{POST}",
        f"{POST} Customer dashboard is 500ing on it.",
    ],
)
def test_a_good_post_passes_whatever_stands_around_it(body):
    assert not failures(body)


@pytest.mark.parametrize(
    "filling", ["_None_", "<!-- What goes here, and why it failed -->", "- [Describe it]", "Describe this part here."]
)
def test_a_blank_template_is_refused(filling):
    headings = ("Goal", "Done", "Failed attempts", "Blockers", "Next step", "Done when")
    assert {1, 3} <= set(failures("# Handoff\n" + "".join(f"\n## {heading}\n{filling}\n" for heading in headings)))


@pytest.mark.parametrize(
    "addition",
    [
        "## Decisions\n- Kept the retry loop instead of adding a queue.\n- We chose not to change the gateway.",
        "| Decision | Reason |\n|---|---|\n| No new queue | Too much work |\n| Kept the loop | It is simple |",
    ],
)
def test_decisions_are_not_failed_attempts(addition):
    assert set(failures(f"{SILENT}\n\n{addition}")) == {2}


@pytest.mark.parametrize(
    ("parent", "reply"),
    [
        (
            EXPORT,
            "I passed newline='' to open() in billing/export.py and the Acme invoice now opens as one row in Excel. "
            "Nothing left to do.",
        ),
        (SIZES, SIZES_DONE),
        ("Add parse_size()", SIZES_DONE),
        ("Speed up CI", "Cached the wheels, and a run takes 4 minutes instead of 11. Nothing left to do."),
        ("Dark mode", "The toggle is in settings and the choice is saved. Next step: restyle the charts."),
        (TAX, "I renewed the sandbox account. Next step: record the 4 Canadian cases with make record-tax."),
    ],
)
def test_a_reply_that_reports_what_was_asked_needs_no_new_figure_or_echo(parent, reply):
    assert not failures(reply, parent)


@pytest.mark.parametrize("parent", [EXPORT, "Export each invoice as one row"])
@pytest.mark.parametrize(
    "reply",
    [
        "Really clear notes on the Excel export, thank you. Next step: pass newline='' to open().",
        "As you say, the Acme invoice opens as two rows in Excel. Next step: pass newline='' to open().",
        "Passing newline='' in billing/export.py should give one row. I haven't run it. Nothing left to do.",
    ],
)
def test_praise_repetition_and_an_untried_change_are_not_progress(parent, reply):
    assert 2 in failures(reply, parent)


def test_advice_quotes_the_step_that_was_missed():
    finding = failures("Upgraded the wiki to 5.2 in change 918. Next, archive the stale spaces.", EXPORT)[1]
    assert "“pass newline='' to open() in billing/export.py.”" in finding.message


def test_a_pass_quotes_the_sentence_relied_on():
    assert "“Lowering max_retries did not…”" in judge(HANDOFFS, Draft(POST)).findings[1].message


PROSE = [
    each
    for each in load(HERE / "second_tuning.jsonl")
    if not re.search(r"[\n*|]", each["body"]) and each["body"].endswith(".")
]
LAYOUTS = {
    "lines": "\n".join,
    "paragraphs": "\r\n\r\n".join,
    "bullets": lambda sentences: "\n".join(f"- {each}" for each in sentences),
    "numbers": lambda sentences: "\n".join(f"{n}. {each}" for n, each in enumerate(sentences, 1)),
    "bold": lambda sentences: " ".join(f"**{each}**" for each in sentences),
    "bold labels": lambda sentences: "\n".join(re.sub(r"^([\w ]{1,20}:) ", r"**\1** ", each) for each in sentences),
    "labels above": lambda sentences: "\n".join(re.sub(r"^(Goal|Next step): ", r"\1:\n", each) for each in sentences),
}


def statuses(body, parent):
    return [finding.status for finding in judge(HANDOFFS, Draft(body, parent=parent)).findings]


@given(st.sampled_from(PROSE), st.sampled_from(list(LAYOUTS)), st.none() | st.integers(30, 120))
def test_layout_alone_does_not_change_a_verdict(example, layout, width):
    body, parent = example["body"], example.get("parent")
    lines = LAYOUTS[layout](re.split(r"(?<=[a-z\d)]{2}\.) (?=[A-Z])", body)).split("\n")
    if width:
        lines = [textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines]
    assert statuses("\n".join(lines), parent) == statuses(body, parent)


def test_only_so_many_sentences_are_read():
    sentences = read("First one. " + "Go. " * 5 * MAX_SENTENCES + "Last one.")
    assert (len(sentences), sentences[0].text, sentences[-1].text) == (MAX_SENTENCES, "First one.", "Last one.")


@pytest.mark.parametrize(
    ("line", "claims_it"),
    [
        ("Owner: renew the gateway licence.", False),
        ("For: the next session picking this up.", False),
        ("Owner: Ann Lee", True),
        ("Owner: ann", True),
    ],
)
def test_a_line_that_addresses_someone_does_not_say_that_they_took_the_work(line, claims_it):
    assert (4 in failures(f"{POST}\n\n{line}")) == claims_it


def test_a_convention_is_not_a_failed_attempt():
    conventions = "## Context\n- Prices are in pence, not pounds.\n- Never edit the generated client."
    assert set(failures(f"{SILENT}\n\n{conventions}")) == {2}


@pytest.mark.parametrize(
    ("heading", "section"),
    [
        ("What didn't work", Section.ATTEMPTS),
        ("What hasn’t helped", Section.ATTEMPTS),
        ("Don't repeat", Section.ATTEMPTS),
        ("attempted_approaches", Section.ATTEMPTS),
        ("What isn't working", Section.OPEN),
        ("Risks", Section.OPEN),
        ("Remaining issues", Section.OPEN),
        ("Open decisions", Section.OPEN),
        ("Action items", Section.NEXT),
        ("Where we left off", Section.RESULT),
        ("Issues fixed", Section.RESULT),
        ("Git status", Section.ASIDE),
        ("Focus", Section.OBJECTIVE),
        ("What has not been completed", Section.REMAINING),
        ("Potential risks", Section.OPEN),
        ("Task-048", None),
        ("Features", None),
    ],
)
def test_a_heading_announces_its_part(heading, section):
    assert section_named(heading) is section


@pytest.mark.parametrize("heading", ["What failed", "What didn't work"])
@pytest.mark.parametrize("account", ["Pipelining in the cache client.", "Nothing so far."])
def test_a_heading_for_failed_attempts_is_believed_in_a_note_of_any_length(heading, account):
    done = "".join(f"- Moved handler {number} to the shared pool.\n" for number in range(45))
    rest = "## Next\n" + "Add an index on docs.tenant; p95 should fall under 200 ms.\n" * 5
    note = f"## Goal\nCut p95 to 200 ms.\n## Done\n{done}"
    assert 2 in failures(f"{note}{rest}")
    assert 2 not in failures(f"{note}## {heading}\n{account}\n{rest}")


@pytest.mark.parametrize(
    "reply",
    [
        "That got it down to 2. The other one is the timeout path, so look at that next.",
        "Did that, and it's 1 now. Nothing left to do.",
        "No luck, it's still 880. The profiler blames a StringIO that collects the output. Next: stream it to S3.",
    ],
)
def test_a_reply_may_lean_on_its_thread_for_its_subject(reply):
    assert not failures(reply, POST)


@pytest.mark.parametrize(
    "line",
    [
        "Two design reports accepted: storage and search.",
        "The retry worker takes over after a minute.",
        "The ticket is not assigned to Bo.",
        "The patch was accepted and merged.",
    ],
)
def test_the_words_of_taking_work_may_be_used_of_other_things(line):
    assert not failures(f"{POST} {line}")


@pytest.mark.parametrize("heading", ["Decisions", "Next steps", "Known issues", "Key files", "Notes"])
def test_the_sentences_that_advice_asks_for_mend_a_note_under_any_last_heading(heading):
    note = f"# Handoff\n## Goal\nRemember the window's size.\n## {heading}\n- The menu bar stays as it is.\n"
    added = (
        "Done: the size is saved on quit, shown by commit 41fa9c0.\n\nFailed attempts: none known.\n\n"
        "Next step: read it back in main.ts.\n\nProgress means that the window reopens at that size."
    )
    assert failures(note)
    assert not failures(f"{note}\n{added}")


def test_a_reply_on_other_work_is_refused_however_briefly_it_opens():
    reply = (
        "Quick update. I moved the office wiki to a new host in change 918, and its search index is rebuilt. "
        "Next, archive the stale spaces."
    )
    assert set(failures(reply, POST)) == {1}


def test_a_check_after_the_step_is_its_criterion():
    assert not failures(POST.replace("Progress means one attempt.", "Check: `pytest -k retry` exits 0."))


def test_the_sentence_that_advice_asks_for_puts_a_reply_of_any_length_on_its_topic():
    reply = (
        "The profiler blames a buffer that collects every rendered page, header, footer, watermark and signature "
        "before the archive is zipped, encrypted, checksummed and uploaded, in 3 runs. Next: stream the archive."
    )
    assert set(failures(reply, EXPORT)) == {1}
    assert not failures(f"On newline: no luck. {reply}", EXPORT)
