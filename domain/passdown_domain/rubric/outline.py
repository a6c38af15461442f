"""Pulls the parts that a successor needs first out of any text."""

from passdown_domain.rubric.case import Case
from passdown_domain.rubric.layout import Section
from passdown_domain.rubric.lexicon import Cue
from passdown_domain.rubric.sentences import Role, read
from passdown_domain.rubric.step_checks import is_actionable, steps_in


def outline(body: str) -> dict[str, str]:
    """A labelled part is taken as it stands. Otherwise the sentences that do its job are."""
    case = Case(read(body))
    reports = [s for s in case.doing(Role.REPORT) if s.section is None and s.specifics]
    findings = [s for s in reports if not s.has(Cue.ATTEMPT)]
    # "The test shows 14 attempts" has the word of a failed attempt, and tells of none.
    counts = [s for s in reports if "attempts" in s.words and not s.has(Cue.SETBACK, Cue.CRITERION)]
    unlabelled = [sentence for sentence in case.sentences if sentence.section is None]
    parts = {
        "objective": case.doing(Role.GOAL),
        "progress": case.under(Section.RESULT) or findings or counts,
        "blockers": case.under(Section.BLOCKER) or [s for s in unlabelled if s.has(Cue.BLOCKED)],
        "next_step": case.under(Section.NEXT) or list(filter(is_actionable, steps_in(case))),
    }
    texts = {name: " ".join(s.text for s in part if s.role is not Role.EMPTY) for name, part in parts.items()}
    return {name: text for name, text in texts.items() if text}
