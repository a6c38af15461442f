"""Reads a text: its sentences, and what each of them does."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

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
_FIELDS = attrgetter(*Passage.__match_args__)
_NO_ROLE = dict.fromkeys(Role, 0.0)
_ANNOUNCED: dict[Section | None, Role] = {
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


@dataclass(frozen=True, kw_only=True)
class Sentence(Passage):
    """`words` has a mark for each figure and reference, and `marked` has those as they were written.

    `chances` gives how likely it is to have each role.
    """

    number: int
    words: Sequence[str]
    marked: Sequence[str]
    chances: Mapping[Role, float]

    @property
    def announced(self) -> Role | None:
        """The role that its label or heading leads one to expect."""
        return _ANNOUNCED.get(self.section)

    @cached_property
    def terms(self) -> frozenset[str]:
        """The stems of the words that say what it is about."""
        return grammar.subject_terms([*self.words, *_WORD.findall(" ".join(self.marked))])

    @cached_property
    def specifics(self) -> frozenset[str]:
        """The figures, references and quotations that a reader could check."""
        return frozenset({*self.marked, *_QUOTATION.findall(self.text), *grammar.NUMBER_WORDS.intersection(self.words)})

    def chance(self, *roles: Role) -> float:
        return max(map(self.chances.__getitem__, roles), default=0.0)

    def has(self, *roles: Role) -> bool:
        return self.chance(*roles) >= LIKELY


def read(text: str) -> list[Sentence]:
    """Of a text with more than `MAX_SENTENCES`, the middle is left out."""
    found = passages(text)
    del found[MAX_SENTENCES // 2 : -MAX_SENTENCES // 2]
    tokens = [tokenize(passage.text) for passage in found]
    # Each sentence is read alone, and again beside what its neighbours seem to be. Both readings count alike, or
    # any last sentence would look like a next step.
    worded = (by_wording(features.of_wording(words)) for words, _ in tokens)
    scores = list(map(with_place, worded, map(features.of_label, found)))
    alone = list(map(_chances, found, scores))
    roles = list(map(_likely, alone))
    sentences = []
    for at, passage in enumerate(found):
        placed = _chances(passage, with_place(scores[at], features.of_neighbours(roles, at)))
        chances = {role: (chance + alone[at][role]) / 2 for role, chance in placed.items()}
        roles[at] = _likely(chances)
        words, marked = tokens[at]
        sentences.append(Sentence(*_FIELDS(passage), number=at + 1, words=words, marked=marked, chances=chances))
    return sentences


def _likely(chances: Mapping[Role, float]) -> list[Role]:
    return [role for role, chance in chances.items() if chance >= LIKELY]


def _chances(passage: Passage, scores: Sequence[float]) -> Mapping[Role, float]:
    """The author's label or heading is believed, unless the words under it say nothing."""
    if passage.is_filler:
        return _NO_ROLE
    chances, role = chances_of(scores), _ANNOUNCED.get(passage.section)
    if role is None or (passage.block.kind == "heading" and not passage.label):
        return chances
    if max(chances[each] for each in _HOLLOW) > max(LIKELY, chances[role]):
        return chances
    return {**chances, role: _BELIEVED + (1 - _BELIEVED) * chances[role]}
