"""Quotes the parts that a successor needs first from any text. A part that the text does not state is left out."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Literal

from passdown_domain.limits import limit
from passdown_domain.rubric.filler import is_placeholder
from passdown_domain.rubric.reading.labels import Section
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import Sentence, read
from passdown_domain.rubric.words import count_words

Part = Literal["objective", "progress", "blockers", "next_step", "evidence"]

MAX_CHARACTERS = limit("outlined_characters", 20_000)
_MAX_SECTIONS = limit("outlined_sections", 100)

# Without a label, a sentence is quoted only if its role is clear: to invent a part is worse than to miss it.
_CLEAR = 0.55
# This will do where a part is expected, as a result is at a note's start, and an open issue somewhere in it.
_EXPECTED = 0.35
_OPENING = 20
_JOBS = (Role.RESULT, Role.ATTEMPT, Role.GUESS, Role.STEP, Role.CRITERION)
# What is unresolved is told in passing anywhere.
_TELLING_OF_TROUBLE = (Section.RESULT, Section.EVIDENCE, Section.REMAINING, Section.NEXT, Section.ASIDE)
# A template's "(what was done)", "Known defect:", "When: [date]" or "2.".
_UNFILLED = re.compile(r"\([^()]*\)|.*[:：]|[^:]*: [\[<{][^\"]*[]>}]|\s*\d\.")
_HEADING_START = re.compile(r"\n(?=#{1,3} )")
_BLANK_LINES = re.compile(r"\n\s*\n")
_CALLS_IT_A_HANDOFF = re.compile(r"(?i)hand-?o(?:ff|ver)(?:\.md)?|continue here|^resume\b|session \d+|交接|引き継ぎ")
_SAYS_NOTHING_OF_THE_WORK = re.compile(
    r"(?i)\S*\d\S*|\b(?:\w{3} \w{3} \d+|session|notes?|document|agent|context|next|for|a|the|new)\b"
)


def parts_of(text: str) -> dict[Part, str]:
    """A labelled part is taken as it stands. Otherwise the sentences that do its job are."""
    said = [sentence for sentence in read(abridged(text)) if not is_placeholder(sentence.text)]
    found: dict[Part, list[Sentence]] = {
        "objective": _labelled(said, Section.OBJECTIVE, Role.GOAL) or _goal(said[:_OPENING]),
        "progress": _progress(said),
        "evidence": _labelled(said, Section.EVIDENCE, Role.RESULT),
        "blockers": _trouble(said),
        "next_step": _labelled(said, Section.NEXT, Role.STEP)
        or _labelled(said, Section.REMAINING, Role.STEP)
        or _doing(said, Role.STEP, Section.BLOCKER, Section.OPEN),
    }
    parts = {part: _quoted(sentences) for part, sentences in found.items() if sentences}
    if "objective" not in parts and said and (subject := _subject_of_title(said[0])):
        parts["objective"] = subject
    return parts


def abridged(text: str) -> str:
    """At most `MAX_CHARACTERS` of a text. The longest sections lose their middles, so that every heading is read."""
    if len(text) <= MAX_CHARACTERS:
        return text
    sections = _HEADING_START.split(_BLANK_LINES.sub("\n\n", text))
    del sections[_MAX_SECTIONS // 2 : -_MAX_SECTIONS // 2]
    room = MAX_CHARACTERS
    for done, at in enumerate(sorted(range(len(sections)), key=lambda at: len(sections[at]))):
        share = room // (len(sections) - done)
        sections[at] = _without_middle(sections[at], share)
        room -= len(sections[at]) + 1
    return "\n".join(sections)


def _without_middle(section: str, most: int) -> str:
    if len(section) <= most:
        return section
    # A cut through a code block would leave it open, and hide every later heading.
    start = section[: most * 2 // 3].partition("```")[0]
    end = section[len(section) - most // 3 + 4 :].rpartition("```")[2]
    return start + "…\n\n…" + end


def _goal(opening: Sequence[Sentence]) -> list[Sentence]:
    """An account of the state often starts by saying what the work is."""
    state = [sentence for sentence in opening if sentence.section is Section.RESULT]
    return _doing(opening, Role.GOAL)[:2] or _doing(state[:1], Role.GOAL, Section.RESULT, least=_EXPECTED)


def _progress(said: Sequence[Sentence]) -> list[Sentence]:
    """A note often opens with its main result, before any heading."""
    if not (labelled := _labelled(said, Section.RESULT, Role.RESULT)):
        return _doing(said, Role.RESULT, Section.EVIDENCE)
    opening = takewhile(lambda sentence: sentence.scope is None, said[:_OPENING])
    return _doing(list(opening), Role.RESULT, least=_EXPECTED) + labelled


def _trouble(said: Sequence[Sentence]) -> list[Sentence]:
    """What stops the work is told wherever it comes up, even in a note that has a heading for it."""
    labelled = _labelled(said, Section.BLOCKER, Role.BLOCKER) + _labelled(said, Section.OPEN, Role.OPEN)
    blockers = _doing(said, Role.BLOCKER, *_TELLING_OF_TROUBLE)
    unresolved = [] if labelled else _doing(said, Role.OPEN, *_TELLING_OF_TROUBLE, least=_EXPECTED)
    return list({sentence.number: sentence for sentence in labelled + blockers + unresolved}.values())


def _labelled(said: Sequence[Sentence], section: Section, role: Role) -> list[Sentence]:
    """In running text, a label's part ends where a sentence after it does another job."""
    others = [other for other in _JOBS if other is not role]
    kept: list[Sentence] = []
    left = None
    for sentence in (each for each in said if each.scope is section):
        block = sentence.block
        runs_on = kept and not sentence.section and block is kept[-1].block
        if block is left or (runs_on and sentence.has(*others) and not sentence.has(role)):
            left = block
        else:
            kept.append(sentence)
    stated = (each for each in kept if each.label or each.block.kind != "heading")
    return [] if all(_UNFILLED.fullmatch(each.text) for each in stated) else kept


def _doing(said: Sequence[Sentence], role: Role, *also_under: Section, least: float = _CLEAR) -> list[Sentence]:
    """The sentences that clearly have the role, outside the sections that are for something else."""
    return [
        sentence
        for sentence in said
        if sentence.section in (None, Section.CONDITIONS, *also_under)
        and sentence.block.kind not in ("heading", "code")
        and sentence.chances[role] >= least
        and not _UNFILLED.fullmatch(sentence.text)
    ]


def _subject_of_title(first: Sentence) -> str | None:
    """What a title such as "Handoff: cart merge" says that the work is."""
    if first.block.kind != "heading" or not _CALLS_IT_A_HANDOFF.search(first.text):
        return None
    before, *_, after = _CALLS_IT_A_HANDOFF.split(first.text)
    # What stands before the word is often only the project's name.
    for subject, least_words in ((after, 2), (before, 3)):
        if count_words(_SAYS_NOTHING_OF_THE_WORK.sub("", subject)) >= least_words and not subject.startswith(" for "):
            return subject.strip(" :：-–—")
    return None


def _quoted(sentences: Sequence[Sentence]) -> str:
    """The sentences as they were written, each block on a line of its own."""
    first = sentences[0]
    pieces = [(first.block.marker if sentences[-1].block is not first.block else "") + first.written]
    for before, each in pairwise(sentences):
        pieces.append((" " if each.block is before.block else f"\n{each.block.marker}") + each.written)
    return "".join(pieces)
