"""What a check is given, and what it answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from passdown_domain.rubric.reading.labels import Section
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import LIKELY, Sentence
from passdown_domain.rubric.verdict import Status
from passdown_domain.text import one_line

_QUOTED_WORDS = 4
_QUOTED_CHARACTERS = 32
# Refusing a good text is the worse error, so a faint sign of a needed part will do.
_LEAST_FOR_A_PART = 0.25
# Signs of a failed attempt or a fault can come up anywhere by accident, so the least that counts grows with the text.
_CHANCE_PER_SENTENCE = 0.04
_SENTENCES_OF_A_POST = 8
_LEAST_FOR_AN_ATTEMPT = (0.35, 0.6)
_LEAST_FOR_A_FAULT = (0.55, 0.9)


@dataclass(frozen=True)
class Case:
    """A draft that has been read, with the thread before it. `vouched` names those who did take the work."""

    sentences: Sequence[Sentence]
    parent: Sequence[Sentence] = ()
    recent: Sequence[Sequence[Sentence]] = ()
    cites: int = 0
    vouched: frozenset[str] = frozenset()
    parent_title: Sequence[Sentence] = ()

    def under(self, *sections: Section) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.section in sections]

    def stating(self, *roles: Role, unless: Collection[Role] = ()) -> list[Sentence]:
        """The sentences that may have one of the roles, the likeliest first, but for those with a likelier `unless`."""
        found = (s for s in self.sentences if s.chance(*roles) >= max(_LEAST_FOR_A_PART, s.chance(*unless)))
        return sorted(found, key=lambda sentence: -sentence.chance(*roles))

    def attempts(self) -> list[Sentence]:
        least = self._least(*_LEAST_FOR_AN_ATTEMPT)
        return [s for s in self.stating(Role.ATTEMPT, unless=[Role.VAGUE]) if s.chance(Role.ATTEMPT) >= least]

    def faults(self, *roles: Role) -> list[Sentence]:
        """The sentences that are likely enough to have one of the roles for the text to be refused."""
        least = self._least(*_LEAST_FOR_A_FAULT)
        return [sentence for sentence in self.sentences if sentence.chance(*roles) >= least]

    def fault(self, *roles: Role) -> Sentence | None:
        return next(iter(self.faults(*roles)), None)

    def _least(self, lowest: float, highest: float) -> float:
        return min(lowest + _CHANCE_PER_SENTENCE * max(len(self.sentences) - _SENTENCES_OF_A_POST, 0), highest)

    @cached_property
    def earlier(self) -> list[Sentence]:
        """Every sentence of the parent and of the recent replies."""
        return [sentence for text in (self.parent, *self.recent) for sentence in text]


class Ruling(NamedTuple):
    """The answer of one check. `by_absence` marks a failure that rests on not having found something."""

    status: Status
    message: str
    fix: str | None = None
    by_absence: bool = False


def met(message: str, advice: str | None = None) -> Ruling:
    return Ruling("pass", message, advice)


def met_by(sentence: Sentence, role: Role, what: str, advice: str) -> Ruling:
    """A pass that names the sentence relied on, with advice if that sentence is doubtful."""
    if sentence.chance(role) >= LIKELY:
        return met(f"{quoted(sentence)} gives {what}.")
    return met(f"{quoted(sentence)} may give {what}.", advice)


def broken(message: str, fix: str) -> Ruling:
    return Ruling("fail", message, fix)


def lacking(message: str, fix: str) -> Ruling:
    return Ruling("fail", message, fix, by_absence=True)


def quoted(sentence: Sentence, words: int = _QUOTED_WORDS) -> str:
    """The first few words, enough for the author to find the sentence."""
    runs, most = sentence.text.split(maxsplit=words), _QUOTED_CHARACTERS * words // _QUOTED_WORDS
    start = " ".join(runs[:words]) + ("…" if len(runs) > words else "")
    return f"“{one_line(start[: most + 1], most)}”"


def terms_of(sentences: Iterable[Sentence]) -> set[str]:
    return {term for sentence in sentences for term in sentence.terms}


def specifics_of(sentences: Iterable[Sentence]) -> set[str]:
    return {specific for sentence in sentences for specific in sentence.specifics}
