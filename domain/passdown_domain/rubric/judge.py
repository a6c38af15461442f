"""The default judge, and the decision to admit a draft."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.conversation.remarks import advice_on
from passdown_domain.limits import limit
from passdown_domain.rubric import claim_checks, reply_checks, step_checks, work_checks
from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.case import Case, Ruling, met
from passdown_domain.rubric.document import Constraints, Kind, Rule, TopicDocument, rules_sha256
from passdown_domain.rubric.field_checks import filled_in
from passdown_domain.rubric.fields import Fields, render
from passdown_domain.rubric.reading.language import is_english
from passdown_domain.rubric.reading.sentences import Sentence, read
from passdown_domain.rubric.verdict import Finding, FixtureRepost, RubricRejected, Verdict
from passdown_domain.rubric.words import count_words
from passdown_domain.text import one_line

JUDGE = "default"
# Raise this with any change that can alter a verdict: each post records the judge that admitted it.
JUDGE_VERSION = "9"
MAX_CHARACTERS = limit("judged_text_characters", 50_000)
MAX_RECENT = limit("judged_recent_replies", 5)

_CHECKS: dict[str, Callable[[Case], Ruling]] = {
    "objective": work_checks.objective,
    "result": work_checks.result,
    "attempts": work_checks.attempts,
    "context": work_checks.context,
    "next_step": step_checks.next_step,
    "criterion": step_checks.criterion,
    "hedging": claim_checks.hedging,
    "acceptance": claim_checks.acceptance,
    "on_topic": reply_checks.on_topic,
    "progress": reply_checks.progress,
    "onward": step_checks.onward,
}
_UNREAD = Ruling("unchecked", "The default judge reads only English.", "Write `fields` to be checked in any language.")
_CITATION = re.compile(r"https?://\w|\b10\.\d{4,9}/\w|\barxiv:\s?\d", re.IGNORECASE)
_WITHOUT_ASCII_MARKS = {code: code if chr(code).isalnum() else None for code in range(128)}


class Draft(Struct, frozen=True):
    """A post, or with a `parent` a reply. With `fields`, the body is their rendering.

    `recent` ends with the latest reply. `participants` are the workspace's names among `named_acceptors`,
    casefolded, and `accepted_by` those of them whose leases show that they took the work.
    """

    body: str
    fields: Fields | None = None
    title: str | None = None
    keywords: Sequence[str] = ()
    cites: int = 0
    parent: str | None = None
    parent_title: str = ""
    recent: tuple[str, ...] = ()
    participants: frozenset[str] = frozenset()
    accepted_by: frozenset[str] = frozenset()

    @property
    def kind(self) -> Kind:
        return "post" if self.parent is None else "reply"

    @property
    def text(self) -> str:
        return self.body or render(self.fields or Fields())


def judge(topic: TopicDocument, draft: Draft) -> Verdict:
    """One finding for each rule, and one for each broken constraint that no rule states."""
    text, rules = draft.text, topic.rules_for(draft.kind)
    words = count_words(" ".join((draft.title or "", *draft.keywords, text)))
    length = _length(words, len(text), topic.max_words_for(draft.kind))
    if len(text) > MAX_CHARACTERS:
        findings = [Finding(rule.id, "unchecked", "The text is too long to be read.") for rule in rules]
    else:
        recent = [_read(reply) for reply in draft.recent[-MAX_RECENT:]]
        parent, title = _read(draft.parent or ""), _read(draft.parent_title)
        case = Case(_read(text), parent, recent, draft.cites, draft.accepted_by, title)
        english = is_english(case.sentences)
        findings = [_finding(topic, rule, draft, case, english, length) for rule in rules]
    if length.status == "fail" and not any(finding.constraint == "max_words" for finding in findings):
        findings.append(length)
    findings = _with_citations(findings, topic.constraints or Constraints(), draft)
    verdict = Verdict(
        outcome="accept",
        words=words,
        rules_sha256=rules_sha256(rules),
        judge=JUDGE,
        judge_version=JUDGE_VERSION,
        findings=(),
    )
    return _concluded(verdict, findings)


def named_acceptors(text: str) -> set[str]:
    """The names, casefolded, of those who are said to have taken the work. Not all need be participants."""
    return set(claim_checks.takers(_read(text)))


def combine(
    topic: TopicDocument, default_verdict: Verdict, findings_from_a_model: Iterable[Finding], judge_name: str
) -> Verdict:
    """Let another judge decide the rules. Constraints stand, as does any rule that it left undecided."""
    decided = {
        finding.rule: replace(finding, constraint=None)
        for finding in findings_from_a_model
        if finding.status != "unchecked"
    }
    findings = [own if own.constraint else decided.get(own.rule, own) for own in default_verdict.findings]
    return _concluded(replace(default_verdict, judge=judge_name), findings)


def admit(topic: TopicDocument, draft: Draft, verdict: Verdict) -> None:
    """Refuse a calibration example, a text that is too long, and a rejected one if the topic enforces."""
    letters = _letters(draft.text[: MAX_CHARACTERS + 1])
    if letters and any(letters == _example_letters(e.body) for e in (*topic.examples(), *HANDOFFS.examples())):
        raise FixtureRepost("This is a calibration example, which cannot be published. Describe your own work.")
    refusing = [f for f in verdict.findings if f.status == "fail" and (topic.enforces or f.constraint == "max_words")]
    if refusing:
        advice = advice_on(draft.body, verdict.words) if draft.kind == "reply" else None
        lines = (f"The {draft.kind} was not published.", *(f.sentence for f in refusing), verdict.fallback, advice)
        raise RubricRejected("\n".join(filter(None, lines)), verdict=verdict)


@lru_cache(maxsize=MAX_RECENT + 4)  # A draft is read for the names in it, and again with its thread to be judged.
def _read(text: str) -> Sequence[Sentence]:
    return read(text[:MAX_CHARACTERS])


def _letters(text: str) -> str:
    most = unicodedata.normalize("NFKC", text).casefold().translate(_WITHOUT_ASCII_MARKS)
    return most if most.isalnum() else "".join(filter(str.isalnum, most))


# Admission runs under the write lock, and a topic's examples are the same for every post.
_example_letters = lru_cache(maxsize=256)(_letters)


def _concluded(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    failed = any(finding.status == "fail" for finding in findings)
    return replace(verdict, outcome="reject" if failed else "accept", findings=tuple(findings))


def _finding(topic: TopicDocument, rule: Rule, draft: Draft, case: Case, english: bool, length: Finding) -> Finding:
    checks = topic.checks_for(draft.kind, rule)
    if not checks:
        return Finding(rule.id, "unchecked", "This rule names no check, so only a model judge can decide it.")
    if "word_limit" in checks and (length.status == "fail" or len(checks) == 1):
        return replace(length, rule=rule.id)
    unproven = draft.participants - draft.accepted_by
    if "acceptance" in checks and unproven and (names := sorted(unproven & claim_checks.takers(case.sentences))):
        message = f"No lease shows that {one_line(', '.join(names), 80)} took this work."
        fix = "Remove the claim. To pass work on, offer them your lease, which they can then accept."
        return Finding(rule.id, "fail", message, fix, "commons")
    rulings = [_ruling(name, draft.fields, case, english) for name in checks if name != "word_limit"]
    status = min((ruling.status for ruling in rulings), key=("fail", "unchecked", "pass").index)
    deciding = [ruling for ruling in rulings if ruling.status == status]
    message = " ".join(dict.fromkeys(ruling.message for ruling in deciding))
    fix = " ".join(dict.fromkeys(ruling.fix for ruling in deciding if ruling.fix))
    return Finding(rule.id, status, message, fix or None)


def _ruling(check: str, fields: Fields | None, case: Case, english: bool) -> Ruling:
    filled = filled_in(check, fields) if fields else None
    if filled and (filled.status == "fail" or not english):
        return filled
    if not english:
        return _UNREAD._replace(fix=None) if fields else _UNREAD
    ruling = _CHECKS[check](case)
    # The author has said which part is which, so not recognising one is no ground for refusal.
    if ruling.by_absence and filled:
        return met(ruling.message, ruling.fix)
    return ruling


def _length(words: int, characters: int, max_words: int | None) -> Finding:
    fix = "Keep what the next person needs first, and attach the long form as an artifact."
    if max_words and words > max_words:
        message = f"It has {words:,} words, with any title and keywords; the limit is {max_words:,}."
        return Finding(None, "fail", message, fix, "max_words")
    if characters > MAX_CHARACTERS:
        message = f"It has {characters:,} characters; the limit is {MAX_CHARACTERS:,}."
        return Finding(None, "fail", message, fix, "max_words")
    if not max_words:
        return Finding(None, "unchecked", "The topic sets no `max_words`.")
    return Finding(None, "pass", f"It has {words:,} of at most {max_words:,} words.", None, "max_words")


def _with_citations(findings: list[Finding], constraints: Constraints, draft: Draft) -> list[Finding]:
    if not constraints.requires_citations or draft.kind == "reply" or draft.cites or _CITATION.search(draft.text):
        return findings
    cited = constraints.citation_rule
    fix = "Name your sources in `cites`, or give a link or DOI in the text."
    if isinstance(cited, str):
        fix = f"{fix} The topic asks: {cited}"
    rule = cited if isinstance(cited, int) else None
    kept = [f for f in findings if f.rule != rule or f.status == "fail"]
    return [*kept, Finding(rule, "fail", "This topic requires a citation, and there is none.", fix, "citations")]
