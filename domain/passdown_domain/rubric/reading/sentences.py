"""Reads a text: its sentences, and what each of them does."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from passdown_domain.limits import limit
from passdown_domain.rubric.reading import features, grammar
from passdown_domain.rubric.reading.labels import Section
from passdown_domain.rubric.reading.layout import Passage, passages
from passdown_domain.rubric.reading.roles import Role, by_wording, chances_of, with_place
from passdown_domain.rubric.reading.tokens import tokenize

MAX_SENTENCES = limit("sentences_read", 1000)
LIKELY = 0.5
_BELIEVED = 0.8

_QUOTATION = re.compile(r'["“][^"“”]{3,200}["”]')
_WORD = re.compile(r"[a-z]+")
_NO_ROLE = dict.fromkeys(Role, 0.0)
_ANNOUNCED = {
    Section.OBJECTIVE: Role.GOAL,
    Section.RESULT: Role.RESULT,
    Section.EVIDENCE: Role.RESULT,
    Section.ATTEMPTS: Role.ATTEMPT,
    Section.HYPOTHESIS: Role.GUESS,
    Section.BLOCKER: Role.BLOCKER,
    Section.NEXT: Role.STEP,
    Section.REMAINING: Role.STEP,
    Section.CRITERION: Role.CRITERION,
    Section.CONCLUSION: Role.ENDING,
}
_HOLLOW = (Role.VAGUE, Role.UNSHOWN, Role.ENDLESS)


@dataclass(frozen=True)
class Sentence:
    """`words` has a mark for each figure and reference, and `marked` has those as they were written.

    `chances` gives how likely it is to have each role.
    """

    number: int
    passage: Passage
    words: Sequence[str]
    marked: Sequence[str]
    chances: Mapping[Role, float]

    @property
    def text(self) -> str:
        return self.passage.text

    @property
    def section(self) -> Section | None:
        return self.passage.section

    @property
    def announced(self) -> Role | None:
        """The role that its label or heading leads one to expect."""
        return _ANNOUNCED.get(self.section) if self.section else None

    @property
    def is_filler(self) -> bool:
        return self.passage.is_filler

    @cached_property
    def terms(self) -> frozenset[str]:
        """The stems of the words that say what it is about."""
        return grammar.subject_terms([*self.words, *_WORD.findall(" ".join(self.marked))])

    @cached_property
    def specifics(self) -> frozenset[str]:
        """The figures, references and quotations that a reader could check."""
        return frozenset({*self.marked, *_QUOTATION.findall(self.text), *grammar.NUMBER_WORDS.intersection(self.words)})

    def chance(self, *roles: Role) -> float:
        return max(map(self.chances.__getitem__, roles))

    def has(self, *roles: Role) -> bool:
        return self.chance(*roles) >= LIKELY


def read(text: str) -> list[Sentence]:
    """Of a text with more than `MAX_SENTENCES`, the middle is left out."""
    found = passages(text)
    del found[MAX_SENTENCES // 2 : -MAX_SENTENCES // 2]
    tokens = [tokenize(passage.text) for passage in found]
    # Each sentence is read alone, and again beside what its neighbours seem to be. Both readings count alike, or
    # any last sentence would look like a next step.
    scores = [_scores(passage, words) for passage, (words, _) in zip(found, tokens, strict=True)]
    alone = list(map(_chances, found, scores))
    roles = list(map(_likely, alone))
    sentences = []
    for at, passage in enumerate(found):
        placed = _chances(passage, with_place(scores[at], features.of_neighbours(roles, at)))
        chances = {role: (chance + alone[at][role]) / 2 for role, chance in placed.items()}
        roles[at] = _likely(chances)
        sentences.append(Sentence(at + 1, passage, *tokens[at], chances))
    return sentences


def _scores(passage: Passage, words: Sequence[str]) -> list[float]:
    return with_place(by_wording(features.of_wording(words)), features.of_label(passage))


def _chances(passage: Passage, scores: Sequence[float]) -> Mapping[Role, float]:
    return _NO_ROLE if passage.is_filler else _as_announced(chances_of(scores), passage)


def _likely(chances: Mapping[Role, float]) -> list[Role]:
    return [role for role, chance in chances.items() if chance >= LIKELY]


def _as_announced(chances: Mapping[Role, float], passage: Passage) -> Mapping[Role, float]:
    """The author's label or heading is believed, unless the words under it say nothing."""
    role = _ANNOUNCED.get(passage.section) if passage.section else None
    if role is None or (passage.block.kind == "heading" and not passage.label):
        return chances
    hollow = (*_HOLLOW, Role.PROMISE) if role is Role.RESULT else _HOLLOW
    if max(chances[each] for each in hollow) > max(LIKELY, chances[role]):
        return chances
    return {**chances, role: max(chances[role], _BELIEVED)}
