"""Checks that compare a reply with the thread before it."""

import math
from collections.abc import Sequence

from passdown_domain.rubric.case import Case, Ruling, broken, lacking, met, met_by, quoted, specifics_of, terms_of
from passdown_domain.rubric.reading.language import is_english
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import Sentence

ADD_SUBJECT = (
    'Add a sentence such as "On <the step or blocker that was left>: <what happened>." '
    "Other work belongs in a post of its own."
)
ADD_PROGRESS = (
    'Add "Done: <what you did>, shown by <file, commit or figure>.", or "Missing: <exactly what>, without '
    'which <what cannot be done>." To take the work, claim the thread instead.'
)

_STEP_WORDS_QUOTED = 16
# Shared words, those that report on the step counted three times, over the square root of the reply's own.
_CLOSE, _CLEARLY_CLOSE = 1.0, 2.0
# Other work brings so many words of its own. An answer can open with fewer than half as many ("That got it to seven.").
_TERMS_OF_A_NEW_SUBJECT = 6
# A thread with fewer subject words, such as a task that is only a title, can be answered in quite other words.
_TERMS_OF_A_FULL_THREAD = 12
_ASKING = (Role.STEP, Role.CRITERION, Role.BLOCKER, Role.OPEN, Role.GUESS)
_EXCUSES = {
    Role.UNSHOWN: "gives a reader nothing to inspect",
    Role.PROMISE: "takes or promises the work, but shows none",
    Role.UNTESTED: "says that it was not run",
    Role.VAGUE: "does not name what was done or what is missing",
    Role.OPINION: "is a remark, not a report of work",
}


def on_topic(case: Case) -> Ruling:
    if not case.parent:
        return Ruling("unchecked", "The handoff's text is withdrawn or empty, so there is nothing to compare with.")
    if not is_english(case.parent):
        return Ruling("unchecked", "The default judge reads only English, and the handoff is not in English.")
    said, thread = _subject(case.sentences), _subject([*case.parent_title, *case.earlier])
    reported = _subject([sentence for sentence in case.sentences if not sentence.has(Role.STEP)])
    on_the_step = reported & (_step_subject(case) or thread)
    closeness = (len(said & thread) + 2 * len(on_the_step)) / math.sqrt(len(said) or 1)
    asked = quoted(_asked(case), _STEP_WORDS_QUOTED)
    if closeness >= _CLEARLY_CLOSE or any(_opens_with(sentence, on_the_step) for sentence in case.sentences):
        return met("It takes up the step or blocker that was left.")
    outcome = [sentence for sentence in case.sentences[:1] if sentence.has(Role.RESULT, Role.ATTEMPT)]
    leans = outcome and 2 * len(_subject(outcome) - thread) < _TERMS_OF_A_NEW_SUBJECT
    strays = closeness < _CLOSE and len(said - thread) >= _TERMS_OF_A_NEW_SUBJECT and not leans
    # A reply that ends the work, or says what stops it, need not repeat the step.
    settles = closeness and any(sentence.has(Role.ENDING, Role.BLOCKER) for sentence in case.sentences)
    if settles or not strays or len(thread) < _TERMS_OF_A_FULL_THREAD:
        return met(f"It has few words in common with what was asked: {asked}", ADD_SUBJECT)
    return lacking(f"It does not take up what was asked: {asked}", ADD_SUBJECT)


def _opens_with(sentence: Sentence, step: set[str]) -> bool:
    """As advice asks: "On <the step>: …". That must mend a reply of any length."""
    return sentence.words[1] == "on" and ":" in sentence.text and not step.isdisjoint(_subject([sentence]))


def _step_subject(case: Case) -> set[str]:
    """Other work on a project shares the words of its objective, so only the step's own words tell."""
    return _subject([s for s in case.earlier if s.has(*_ASKING)]) - _subject(case.parent[:1])


def _asked(case: Case) -> Sentence:
    """The latest step of the thread, or else its blocker, or else how it opens."""
    for role in (Role.STEP, Role.BLOCKER):
        for text in (*reversed(case.recent), case.parent):
            if found := next((sentence for sentence in text if sentence.has(role)), None):
                return found
    return (case.parent_title or case.parent)[0]


def _subject(sentences: Sequence[Sentence]) -> set[str]:
    """Subject words, references and figures. Any two texts share a single digit, so those are left out."""
    return terms_of(sentences) | {s for s in specifics_of(sentences) if len(s) > 1 and not s.isalpha()}


def progress(case: Case) -> Ruling:
    # To say that the step is done takes the step's words, so only what the thread has reported can be repeated.
    known = _facts([s for s in case.earlier if not s.has(Role.STEP, Role.CRITERION, Role.GOAL) or s.has(Role.RESULT)])
    reports = case.stating(Role.RESULT, Role.ATTEMPT, Role.ENDING, unless=_EXCUSES)
    news = [sentence for sentence in reports if _is_news(sentence, known)]
    clear = [sentence for sentence in news if sentence.has(Role.RESULT, Role.ATTEMPT)]
    excuse = _excuse(case)
    if clear or (news and not excuse and len(_facts(news) - known) > 1):
        return met_by((clear or news)[0], Role.RESULT, "something that was done or found", ADD_PROGRESS)
    lacks = [sentence for sentence in case.stating(Role.BLOCKER, unless=_EXCUSES) if sentence.terms - known]
    if lacks and (lacks[0].has(Role.BLOCKER) or not (excuse or lacks[0].has(Role.STEP))):
        return met_by(lacks[0], Role.BLOCKER, "what is missing", ADD_PROGRESS)
    if reports and not news:
        return broken(f"{quoted(reports[0])} repeats what the thread already says.", ADD_PROGRESS)
    return excuse or lacking("It reports nothing that was done, and names nothing that is missing.", ADD_PROGRESS)


def _facts(sentences: Sequence[Sentence]) -> set[str]:
    return terms_of(sentences) | specifics_of(sentences)


def _is_news(sentence: Sentence, known: set[str]) -> bool:
    facts = _facts([sentence])
    return any(fact not in known for fact in sentence.marked) or 3 * len(facts - known) >= len(facts) > 0


def _excuse(case: Case) -> Ruling | None:
    for role, fault in _EXCUSES.items():
        if sentence := case.fault(role):
            return broken(f"{quoted(sentence)} {fault}.", ADD_PROGRESS)
    return None
