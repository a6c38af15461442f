"""Checks on claims that go beyond their evidence."""

import re
from collections.abc import Iterator, Sequence

from passdown_domain.rubric.case import Case, Ruling, broken, met, quoted
from passdown_domain.rubric.reading.grammar import AUXILIARIES, FUNCTION_WORDS, is_denied
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import Sentence
from passdown_domain.rubric.reading.tokens import EDGE, REFERENCE, tokenize, word_set
from passdown_domain.rubric.reading.word_classes import CLASSES

MARK_THE_GUESS = 'Write it as "Hypothesis, untested: <the claim>.", or add the observation that shows it.'
DROP_THE_CLAIM = "Remove the claim, or say where they accepted. To pass work on, offer them your lease."

# What follows a name when its bearer is said to have the work.
_TAKES = re.compile(
    r"(accepted|claimed)( \w+){0,4} (this|it|handoff|work|task|responsibility|ownership|rest|job|step)\b"
    r"|accepted (/$|and\b)"
    r"|(agreed|committed|promised|volunteered) to( \w+){0,4} (take|finish|do|own|continue|handle|pick|run)\b"
    r"|(taken|taking|took|takes?) (ownership|responsibility|over (/|(the|this|from|as|and|now|on|tomorrow|it)\b))"
    r"|(taken|taking|took|take) (on\b|(this|it) (/|(over|on|from|and|one|now)\b))"
    r"|pick(s|ed|ing)? ((this|it) up|up( \w+){0,4} (this|rest|work|task))\b"
    r"|(doing|taking|take|finish) the (rest|remainder)\b"
    r"|(owns?|owning|handling|handle|finish) (this|it)\b"
    r"|(owns?|handling|handle) the (rest|next|remaining|fix|work|follow)\b"
    r"|responsible for( \w+){0,4} (rest|this|remaining|next)\b"
    r"|on it /|on board\b|owner (/|now\b|of\b)|signed up\b"
)
_UPTAKE_VERBS = word_set("""
    accepted claimed agreed committed promised volunteered take taken takes taking took pick picked picking
    picks own owns owning owner handle handling finish doing responsible signed
""")
_UPTAKE_VERB = re.compile(rf"(?<![\w-])(?:{'|'.join(sorted(_UPTAKE_VERBS))}|on(?= it| board))\b", re.IGNORECASE)
_GIVEN_TO = re.compile(
    r"\b(?:(?:accepted|claimed|owned|taken over|picked up) by"
    r"|(?:assigned|handed (?:it |this )?(?:over |off )?) ?to"
    # Unlike "Owner: Ann Lee", "Owner: renew the licence" is a step.
    r"|(?:owner|assignee):(?!(?: [\w@-]{1,64}){2} \w)) @?([\w.-]{1,64})",
    re.IGNORECASE,
)
_BETWEEN = AUXILIARIES | word_set("already now also all both just kindly formally since definitely gladly the new")
_NOT_NAMES = (FUNCTION_WORDS | word_set("unassigned tbd")) - word_set("everyone they he she")
_SOURCES = word_set("comment lease ticket message email thread minutes log reply channel wrote link see")
_REACH = 120
_MAY_CLAIM, _CLAIMS = 0.3, 0.75


def hedging(case: Case) -> Ruling:
    for claim in case.faults(Role.CERTAIN):
        if any(sentence.has(Role.UNTESTED) for sentence in case.sentences[claim.number - 1 : claim.number + 1]):
            return broken(f"{quoted(claim)} is given as fact, though it was not tested.", MARK_THE_GUESS)
        # A plain "Root cause: …" usually sums up an investigation that the text tells of elsewhere.
        insists = CLASSES["CERTAINTY"].intersection(claim.words)
        if insists and claim.chance(Role.CERTAIN) > claim.chance(Role.RESULT, Role.GUESS):
            return broken(f"{quoted(claim)} is given as certain, with no observation to show it.", MARK_THE_GUESS)
    return met("No guess is presented as a fact.")


def acceptance(case: Case) -> Ruling:
    # The model finds the claims. The patterns give the names in them, which can be looked up.
    unnamed = [] if case.vouched else [s for s in case.faults(Role.UPTAKE) if s.chance(Role.UPTAKE) >= _CLAIMS]
    for sentence in case.sentences:
        names = takers([sentence])
        claimed = names - case.vouched or sentence in unnamed
        if claimed and not _gives_a_source(sentence, names, case.sentences):
            message = f"{quoted(sentence)} says that another has accepted, with no evidence."
            return broken(message, DROP_THE_CLAIM)
    return met("Nobody is said to have accepted the work without evidence.")


def takers(sentences: Sequence[Sentence]) -> frozenset[str]:
    """The names, casefolded, of those who are said to have taken the work."""
    claims = (s.text for s in sentences if s.chance(Role.UPTAKE) >= _MAY_CLAIM)
    return frozenset(name for text in claims for name in _takers_in(text))


def _takers_in(text: str) -> Iterator[str]:
    for verb in _UPTAKE_VERB.finditer(text):
        if _TAKES.match(" ".join(tokenize(text[verb.start() : verb.end() + _REACH])[0][1:10])):
            yield from _subject(text[max(verb.start() - _REACH, 0) : verb.start()], verb[0])
    for given in _GIVEN_TO.finditer(text):
        if not is_denied(text[max(given.start() - _REACH, 0) : given.start()]):
            yield from {given[1].casefold().rstrip(".")} - _NOT_NAMES


def _subject(before: str, verb: str) -> frozenset[str]:
    """Who stands before a verb, unless the clause is denied, conditional or only a wish."""
    runs = before.split()
    skipped = set()
    while runs and runs[-1].casefold() in _BETWEEN:
        skipped.add(runs.pop().casefold())
    bare = verb.lower() in ("take", "pick", "own", "handle", "finish") and "will" not in skipped
    passive = verb.lower().endswith(("ed", "en")) and skipped & {"is", "are", "was", "were", "be", "been"}
    wished = skipped & {"may", "might", "could", "should", "can", "would"}
    if not runs or bare or passive or wished or is_denied(before) or runs[-1][-1] in ":;":
        return frozenset()
    joined = runs[-3::2] if len(runs) > 2 and runs[-2] == "and" else runs[-1:]
    names = {run.casefold().strip("@*_`\"'“”(),.").removesuffix("'s").removesuffix("’s") for run in joined}
    return frozenset(names - _NOT_NAMES - {""})


def _gives_a_source(sentence: Sentence, names: frozenset[str], sentences: Sequence[Sentence]) -> bool:
    """A quotation, a link or a numbered record, in the claim or in a sentence after it that points there."""
    # In "agent-12 is on it", the reference is who took the work, and so is no source.
    subject = sentence.marked[:1] if not names and sentence.words[:2] == [EDGE, REFERENCE] else []
    others = sentence.specifics - names - {*subject, *(f"@{name}" for name in names)}
    if any(not specific.isalpha() and not specific.isdigit() for specific in others):
        return True
    nearby = sentences[sentence.number - 1 : sentence.number + 1]
    return any(_SOURCES.intersection(s.words) and s.specifics - names and not s.has(Role.STEP) for s in nearby)
