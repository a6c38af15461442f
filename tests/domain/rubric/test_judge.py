import textwrap

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.document import TopicDocument, validated
from passdown_domain.rubric.fields import sections
from passdown_domain.rubric.judge import MAX_CHARACTERS, Draft, admit, combine, judge, named_acceptors
from passdown_domain.rubric.verdict import Finding, FixtureRepost, RubricRejected

PARTS = {
    "goal": "I want the address import to finish within an hour.",
    "result": "Geocoding takes 52 of its 71 minutes, as timings.md shows.",
    "attempt": "Doubling the workers didn't help.",
    "guess": "Many addresses may repeat.",
    "step": "Count the distinct addresses in feed.csv.",
    "criterion": "A repeat rate above 30% would justify a cache.",
}
POST = " ".join(PARTS.values())
COUNTED = "feed.csv has 9,100 distinct addresses in 40,000 rows."
REPLY = f"{COUNTED} Add a cache in geocode.py."
ADVISING = replace(HANDOFFS, enforcement="advise")


def post(**changes):
    return " ".join((PARTS | changes).values())


def topic(**document):
    return validated(msgspec.convert(document, TopicDocument), "notes")


def failures(draft, on=HANDOFFS):
    return [finding for finding in judge(on, draft).findings if finding.status == "fail"]


def failed(body, **more):
    return [finding.rule for finding in failures(Draft(body, **more))]


@pytest.mark.parametrize(
    "body",
    [
        POST,
        POST.upper(),
        POST.replace("'", "’").replace(" ", "\u00a0"),
        textwrap.fill(POST, 60),
        "\r\n".join(f"- {part}" for part in PARTS.values()),
        "\n".join(part.lower().rstrip(".") for part in PARTS.values()),
    ],
)
def test_a_complete_handoff_passes_in_any_layout(body):
    assert [finding.status for finding in judge(HANDOFFS, Draft(body)).findings] == ["pass"] * 4


@pytest.mark.parametrize(
    ("change", "rule", "to_add"),
    [
        ({"goal": "Goal: improve everything, forever."}, 1, "Objective:"),
        ({"result": "It's coming along."}, 1, "Done:"),
        ({"result": "I have results, trust me."}, 1, "Done:"),
        ({"attempt": ""}, 2, "Failed attempts: none known"),
        ({"attempt": "Failed attempts: TODO."}, 2, "Failed attempts:"),
        ({"attempt": "Failed attempts: I made these up."}, 2, "Failed attempts:"),
        ({"step": "Next step: keep digging."}, 3, "Next step:"),
        ({"criterion": ""}, 3, "Progress means"),
        ({"criterion": "Progress means that it feels better."}, 3, "Progress means"),
        ({"guess": "The root cause is repeats. I never checked."}, 4, "Hypothesis"),
        ({"guess": "Ada has taken this over."}, 4, "Remove the claim"),
        ({"guess": "agent-12 is on it now and has committed to finishing."}, 4, "Remove the claim"),
    ],
)
def test_a_refusal_names_the_rule_and_what_to_write(change, rule, to_add):
    (finding,) = failures(Draft(post(**change)))
    assert finding.rule == rule
    assert to_add in finding.fix


@pytest.mark.parametrize(
    "change",
    [
        {"goal": "Goal: stop the import from hanging forever."},
        {"result": "I've been looking at timings.md, where geocoding takes 52 minutes."},
        {"guess": "I confirmed it on Linux. I haven't checked Windows."},
        {"guess": "Addresses may repeat, though I haven't actually run a count."},
        {"guess": "Sentry picked up nothing, and the log doesn't say why the job failed."},
        {"guess": "OPS-42 records that Ana has taken this over."},
        {"step": "Over to you: count the distinct postal addresses."},
    ],
)
def test_a_suspect_word_used_innocently_is_no_fault(change):
    assert failed(post(**change)) == []


@pytest.mark.parametrize(
    ("reply", "rules"),
    [
        (REPLY, []),
        (f"{COUNTED} With a cache the import takes 31 minutes, so the goal is met.", []),
        ("feed.csv is encrypted and I have no key, so I can't count addresses. Ask Ops for the key.", []),
        ("Upgraded the wiki to 5.2 in change 918. Next, archive the stale spaces.", [1]),
        ("I'll count the distinct addresses in feed.csv tomorrow.", [2]),
        (f"{COUNTED} With the import fast I can't see a reason to keep this thread going.", []),
        (COUNTED, [3]),
        (f"{COUNTED} Odd.", [3]),
        (f"{COUNTED} Sort them by colour to keep the thread going.", [3]),
        (REPLY + " Addresses repeat." * 200, [4]),
    ],
)
def test_a_reply_is_judged_against_its_parent(reply, rules):
    assert failed(reply, parent=POST) == rules


@pytest.mark.parametrize(
    ("last", "rules"),
    [
        ("Nothing failed.", []),
        ("I tried opening it from disk and the rows never loaded.", []),
        ("A second index was tried and dropped because it slowed the writes.", []),
        ("", [2]),
        ("The worker tries the card again every minute.", [2]),
        ("41 passed, 0 failed.", [2]),
    ],
)
def test_an_attempt_is_told_from_its_like_at_the_end_of_a_long_note(last, rules):
    done = "".join(f"- Added the column c{number} to feed.csv.\n" for number in range(20))
    assert failed(f"{post(attempt='')}\n\n## Done\n{done}\n{last}") == rules


def test_a_heading_may_stay_empty_if_the_note_says_elsewhere_what_is_open():
    told = post(guess="The Windows build is still untested.")
    assert failed(f"{told}\n\n## Known issues\n") == []
    assert failed(f"{told}\n\n## Known issues\nTBD") == [2]
    assert failed(f"{told}\n\n## Environment\n") == [2]
    assert failed(post(guess="") + "\n\n## Known issues\n") == [2]


def test_repeating_a_recent_reply_is_not_progress():
    assert failed(REPLY, parent=POST, recent=(REPLY,)) == [2]
    closing = f"{COUNTED} That completes the objective, so nothing is left to do."
    assert (failed(closing, parent=POST), failed(closing, parent=POST, recent=(closing,))) == ([], [2])


def test_a_reply_may_take_up_the_step_of_a_recent_reply():
    recent = f"{COUNTED} Request a bulk licence from the vendor."
    reply = "The vendor granted a bulk licence, order 7741. Install it on staging."
    assert failed(reply, parent=POST) == [1]
    assert failed(reply, parent=POST, recent=(recent,)) == []


@pytest.mark.parametrize(
    "body",
    [
        "取り込みに七十一分かかります。次は重複する住所を数えてください。",
        "Импорт занимает 71 минуту. Дальше нужно посчитать адреса в feed.csv.",
        "Der Import dauert 71 Minuten und ist nicht fertig. Als Nächstes die Adressen zählen.",
        "La importación tarda 71 minutos y no hay una solución para las direcciones.",
        "Tuonti kestää 71 minuuttia. Seuraavaksi lasketaan erilliset osoitteet tiedostosta huomenna aamulla.",
    ],
)
def test_another_language_is_unchecked_not_refused(body):
    verdict = judge(HANDOFFS, Draft(body))
    assert (verdict.outcome, {finding.status for finding in verdict.findings}) == ("accept", {"unchecked"})


@pytest.mark.parametrize("body", ["", "...", "asdf", "wip, more soon", "🎉"])
def test_next_to_nothing_is_refused(body):
    assert failed(body) == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ada has accepted this handoff.", {"ada"}),
        ("@build-bot.2 will take it from here.", {"build-bot.2"}),
        ("Ada and Bo have agreed to finish it.", {"ada", "bo"}),
        ("This was picked up by Ada.", {"ada"}),
        ("Ada accepted.", {"ada"}),
        ("Ada has not accepted this.", set()),
        ("If Ada takes over, tell her about feed.csv.", set()),
        ("Ada might take this.", set()),
        ("Nobody has picked this up.", set()),
        ("The parser accepts this file.", set()),
        ("Geocoding takes over 50 minutes.", set()),
        ("Ada agreed to review the patch.", set()),
        ("This was re-assigned to Bo.", {"bo"}),
        ("Reviewed/ACCEPTED by Bo.", {"bo"}),
        ("Triaged/assigned to Bo.", {"bo"}),
        ("Assignee: Bo", {"bo"}),
        ("Handed over to Bo.", {"bo"}),
        ("Bo is on board.", {"bo"}),
    ],
)
def test_those_said_to_have_taken_the_work_are_named(text, names):
    assert named_acceptors(text) == names


@pytest.mark.parametrize(
    ("text", "claims_it"),
    [
        ("Keep digging on it.", False),
        ("The release depends on it.", False),
        ("I spent two days on it.", False),
        ("Bo is on it.", True),
        ("Bo's on it.", True),
        ("Bo on it.", True),
        ("Bo is working on it.", True),
        ("Bo's working on it.", True),
    ],
)
def test_on_it_claims_an_acceptance_only_where_someone_is_on_it(text, claims_it):
    assert bool(failures(Draft(post(guess=text)))) == claims_it


def test_commons_decides_whether_a_participant_accepted():
    ada = frozenset({"ada"})
    sourced = Draft(post(guess="Ada accepted this in ticket OPS-12."))
    assert failures(sourced) == []
    assert [finding.constraint for finding in failures(replace(sourced, participants=ada))] == ["commons"]
    assert failed(post(guess="Ada accepted this."), participants=ada, accepted_by=ada) == []


def test_a_rule_without_a_check_is_unchecked():
    rules = [{"id": 1, "clause": "Be kind."}, {"id": 2, "clause": "Leave a step.", "checks": ["next_step"]}]
    verdict = judge(topic(rules=rules), Draft(POST))
    assert [finding.status for finding in verdict.findings] == ["unchecked", "pass"]


def test_the_word_limit_counts_title_and_keywords_and_binds_a_topic_that_advises():
    short = topic(constraints={"max_words": 4}, enforcement="advise")
    draft = Draft("one two", title="three", keywords=("four",))
    assert judge(short, draft).outcome == "accept"
    draft = replace(draft, keywords=("four", "five"))
    with pytest.raises(RubricRejected, match=r"5 words.*artifact"):
        admit(short, draft, judge(short, draft))


def test_a_text_past_the_character_limit_is_refused_unread():
    findings = judge(HANDOFFS, Draft("x" * (MAX_CHARACTERS + 1))).findings
    assert [finding.status for finding in findings] == ["unchecked"] * 4 + ["fail"]


@pytest.mark.parametrize(("citation_rule", "rule"), [(None, None), ("Cite the run.", None), (1, 1)])
def test_citations_can_be_required(citation_rule, rule):
    constraints = {"requires_citations": True, "citation_rule": citation_rule}
    cited = topic(rules=[{"id": 1, "clause": "Cite."}], constraints=constraints)
    assert [(f.rule, f.constraint) for f in failures(Draft(POST), cited)] == [(rule, "citations")]
    assert failures(Draft(POST, cites=1), cited) == []
    assert failures(Draft("See https://example.org/run/4"), cited) == []


def test_only_an_enforcing_topic_refuses():
    draft = Draft(post(attempt=""))
    verdict = judge(ADVISING, draft)
    assert verdict.outcome == "reject"
    admit(ADVISING, draft, verdict)
    with pytest.raises(RubricRejected, match=r"Rule 2.*none known") as refusal:
        admit(HANDOFFS, draft, verdict)
    assert refusal.value.verdict == verdict


@pytest.mark.parametrize("on", [HANDOFFS, ADVISING, TopicDocument()])
@pytest.mark.parametrize("example", HANDOFFS.examples(), ids=lambda example: example.name)
def test_a_calibration_example_cannot_be_published(on, example):
    draft = Draft("“" + example.body.upper().replace(" ", " \n ") + "”")
    with pytest.raises(FixtureRepost):
        admit(on, draft, judge(on, draft))


def test_a_topics_own_example_cannot_be_published():
    own = topic(calibration_examples={"passed": [{"body": POST}]})
    with pytest.raises(FixtureRepost):
        admit(own, Draft(POST), judge(own, Draft(POST)))


def test_a_model_decides_rules_but_not_constraints():
    passes = [Finding(rule, "pass", "Fine.") for rule in (1, 2, 3, 4, 99)]
    verdict = combine(HANDOFFS, judge(HANDOFFS, Draft(post(attempt=""))), passes, "model")
    assert (verdict.outcome, verdict.judge, verdict.findings) == ("accept", "model", tuple(passes[:4]))
    draft = Draft(post(guess="Ada accepted this." + " Yes." * 400), participants=frozenset({"ada"}))
    verdict = combine(HANDOFFS, judge(HANDOFFS, draft), passes, "model")
    assert [f.constraint for f in verdict.findings if f.status == "fail"] == ["commons", "max_words"]


def test_a_rule_that_the_model_skips_keeps_the_default_finding():
    default = judge(HANDOFFS, Draft(post(attempt="")))
    assert combine(HANDOFFS, default, [Finding(2, "unchecked", "?")], "model").findings == default.findings


def test_a_message_quotes_only_a_few_words():
    (finding,) = failures(Draft(post(step="Next step: keep digging \x1b[2J through the private stuff.")))
    assert "keep digging" in finding.message
    assert "private" not in finding.message
    assert "\x1b" not in finding.message


FRAGMENTS = [
    *POST.split(),
    *"\n#|*`(){}:;.-=\"'",
    "Next:",
    "\n## ",
    "accepted this",
    "by",
    "and",
    "3",
    "é",
    "字",
]


@given(st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS), max_size=30).map(" ".join)), st.booleans())
def test_any_text_gets_a_finding_for_each_rule(text, as_reply):
    verdict = judge(HANDOFFS, Draft(text, parent=text[::-1] if as_reply else None))
    assert [finding.rule for finding in verdict.findings] == [1, 2, 3, 4]
    assert all(finding.fix for finding in verdict.findings if finding.status == "fail")
    assert all(sections(text).values())
