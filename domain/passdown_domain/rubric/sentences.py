"""Works out what each sentence of a text does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from passdown_domain.rubric import grammar
from passdown_domain.rubric.cues import EDGE, REFERENCE, Cues, tokenize, word_set
from passdown_domain.rubric.filler import is_filler
from passdown_domain.rubric.layout import Passage, Section, passages
from passdown_domain.rubric.lexicon import DENIABLE, Cue

CUES = Cues({cue: cue.value for cue in Cue})
_DENIALS = word_set("not no never nobody none nothing neither nor if once until unless when whether before would")
_QUOTATION = re.compile(r'["“][^"“”]{3,200}["”]')
_BRACKETS = re.compile(r"\([^()]*\)")
_BLANK = re.compile(r"(?<!\w)(?:_{2,9}|XX)(?![\w:])")
_WORD = re.compile(r"[a-z]+")


class Role(Enum):
    GOAL = auto()
    REPORT = auto()
    GUESS = auto()
    PROMISE = auto()
    STEP = auto()
    CRITERION = auto()
    BACKGROUND = auto()
    EMPTY = auto()


_ROLE_OF_SECTION = {
    Section.OBJECTIVE: Role.GOAL,
    Section.HYPOTHESIS: Role.GUESS,
    Section.NEXT: Role.STEP,
    Section.CRITERION: Role.CRITERION,
    Section.INPUTS: Role.BACKGROUND,
    Section.CONDITIONS: Role.BACKGROUND,
    Section.OPEN: Role.BACKGROUND,
}


@dataclass(frozen=True)
class Sentence:
    """`specifics` are the figures, references and quotations that a reader could check.

    `written` has the first two as they stand in the text, where `words` has a mark for each.
    """

    number: int
    text: str
    section: Section | None
    role: Role
    words: Sequence[str]
    cues: frozenset[Cue]
    specifics: frozenset[str]
    written: Sequence[str]

    @cached_property
    def terms(self) -> frozenset[str]:
        return grammar.subject_terms([*self.words, *_WORD.findall(" ".join(self.written))])

    def has(self, *cues: Cue) -> bool:
        return not self.cues.isdisjoint(cues)

    @property
    def in_the_past(self) -> bool:
        return any(map(grammar.is_past, self.words))

    @property
    def has_reference(self) -> bool:
        return REFERENCE in self.words


def read(text: str) -> list[Sentence]:
    return [_sentence(number, passage) for number, passage in enumerate(passages(text), 1)]


def is_denied(words: Sequence[str], position: int) -> bool:
    """Whether a denial or a condition comes shortly before the position, in the same clause."""
    for word in reversed(words[max(position - 7, 0) : position]):
        if word == EDGE or word in ("so", "and", "but"):
            break
        if word in _DENIALS:
            return True
    return False


def _sentence(number: int, passage: Passage) -> Sentence:
    words, written = tokenize(passage.text)
    cues = {
        cue
        for cue, at in CUES.find(words)
        if cue not in DENIABLE or not (is_denied(words, at) or "not" in words[at + 1 : at + 4])
    }
    role = _role(number, passage, words, cues)
    if passage.label and passage.section is not Section.HYPOTHESIS:
        cues.update(
            cue for cue, _ in CUES.find(tokenize(passage.label.replace("_", " "))[0]) if cue in (Cue.VERDICT, Cue.HEDGE)
        )
    if ("__" in passage.text or "XX" in passage.text) and _BLANK.search(passage.text):
        cues.add(Cue.WITHHELD)
    specifics = {*written, *_QUOTATION.findall(passage.text), *grammar.NUMBER_WORDS.intersection(words)}
    return Sentence(number, passage.text, passage.section, role, words, frozenset(cues), frozenset(specifics), written)


def _role(number: int, passage: Passage, words: Sequence[str], cues: set[Cue]) -> Role:
    if is_filler(passage.text):
        return Role.EMPTY
    if passage.section in _ROLE_OF_SECTION:
        return _ROLE_OF_SECTION[passage.section]
    if passage.section is not Section.ATTEMPTS and not (passage.section is Section.RESULT and passage.label):
        unbracketed = tokenize(_BRACKETS.sub("", passage.text))[0] if "(" in passage.text else words
        if number == 1 and Cue.GOAL in cues and not any(map(grammar.is_past, words[:3])):
            return Role.GOAL
        if Cue.STEP in cues or (number > 1 and grammar.gives_an_order(unbracketed)):
            return Role.STEP
    if Cue.PROMISE in cues:
        return Role.PROMISE
    return Role.GUESS if Cue.HEDGE in cues and passage.section is None else Role.REPORT
