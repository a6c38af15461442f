"""Quotes the parts that a successor needs first from any text. A part that the text does not state is left out."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from passdown_domain.limits import limit
from passdown_domain.rubric.filler import is_placeholder
from passdown_domain.rubric.reading.labels import Section, only_names_a_part
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import LIKELY, Sentence, read
from passdown_domain.rubric.words import count_words

Part = Literal["objective", "progress", "blockers", "next_step", "evidence"]

MAX_CHARACTERS = limit("outlined_characters", 20_000)
_MAX_SECTIONS = limit("outlined_sections", 100)

# To invent a part is worse than to miss it. So without a label, one sentence must clearly state it, and only then are
# those quoted that might.
_CLEAR = {Role.GOAL: 0.7, Role.RESULT: 0.45, Role.OPEN: 0.65, Role.STEP: 0.7}
_POSSIBLE = {Role.GOAL: 0.4, Role.RESULT: 0.3, Role.OPEN: 0.4, Role.STEP: 0.5}
# The sections, besides its own, in which a part may be told in passing.
_ALSO_UNDER = {
    Role.GOAL: (Section.RESULT,),
    Role.RESULT: (Section.EVIDENCE,),
    Role.OPEN: (Section.RESULT, Section.EVIDENCE, Section.REMAINING, Section.NEXT, Section.ASIDE),
    Role.STEP: (Section.RESULT, Section.BLOCKER, Section.OPEN),
}
_OPENING = 12
_LEAST_WORDS = 3
# Notes lead with what matters most.
_CHANCE_PER_PLACE = 0.01
_JOBS = (Role.RESULT, Role.ATTEMPT, Role.GUESS, Role.STEP, Role.CRITERION)
# A template's "(what was done)", "Known defect:", "When: [date]" or "2.".
_UNFILLED = re.compile(r"\([^()]*\)|.*[:：]|[^:]*: [\[<{][^\"]*[]>}]|\s*\d\.")
_HEADING_START = re.compile(r"\n(?=#{1,3} )")
_BLANK_LINES = re.compile(r"\n\s*\n")
_CALLS_IT_A_HANDOFF = re.compile(r"(?i)^[\w ]{0,20}(?:hand-?o(?:ff|ver)|continue here) ?[:–—-] ")
_SAYS_NOTHING_OF_THE_WORK = re.compile(
    r"(?i)\S*\d\S*|\([^()]*\)|\b(?:\w{3} \w{3} \d+|hand-?o(?:ff|ver)|continue|here|resume|session|notes?|document|agent"
    r"|context|next|current|state|summary|end|of|day|from|to|for|a|the|new|md)\b"
)


def parts_of(text: str, room: int = MAX_CHARACTERS) -> dict[Part, str]:
    """Of a part that is longer than `room`, the sentences that most clearly do its job are quoted."""
    said = [sentence for sentence in read(abridged(text)) if not is_placeholder(sentence.text)]
    reports = [sentence for sentence in said if sentence.chance(Role.RESULT) > sentence.chance(Role.STEP)]
    done = _labelled(said, Section.RESULT, Role.RESULT) + _doing(reports, Role.RESULT)
    found: dict[Part, list[Sentence]] = {
        "objective": _labelled(said, Section.OBJECTIVE, Role.GOAL) or _goal(said[:_OPENING]),
        "progress": _best_first(done, Role.RESULT),
        "evidence": _labelled(said, Section.EVIDENCE, Role.RESULT),
        "blockers": _trouble(said),
        "next_step": _labelled(said, Section.NEXT, Role.STEP)
        or _labelled(said, Section.REMAINING, Role.STEP)
        or _doing(said, Role.STEP),
    }
    return {part: _fitted(sentences, room) for part, sentences in found.items() if sentences}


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
    return _best_first(_doing(opening, Role.GOAL), Role.GOAL)[:2] + _subject_of_title(opening)


def _subject_of_title(opening: Sequence[Sentence]) -> list[Sentence]:
    """A title may name the work, unless it is only a project's name, or `create` copied it from the text."""
    if not opening or (title := opening[0]).block.kind != "heading" or title.block.depth > 1:
        return []
    subject = _CALLS_IT_A_HANDOFF.sub("", title.written)
    words = re.findall(r"\w[\w-]*", _SAYS_NOTHING_OF_THE_WORK.sub("", subject[:200]))
    is_a_name = len(words) < 2 or (len(words) == 2 and words[1][0].isupper())
    copied = any(each.text[:30] in title.text for each in opening[1:] if len(each.text) > 15)
    names_it = (subject != title.written or title.has(Role.GOAL)) and not is_a_name and not copied
    return [replace(title, written=subject)] if names_it else []


def _trouble(said: Sequence[Sentence]) -> list[Sentence]:
    """It is told wherever it comes up. But only a blocker outweighs the author's word that there is none."""
    labelled = _labelled(said, Section.BLOCKER, Role.BLOCKER) + _labelled(said, Section.OPEN, Role.OPEN)
    told = _best_first(_doing(said, Role.OPEN, Role.BLOCKER), Role.OPEN, Role.BLOCKER)
    denied = any(sentence.is_filler for sentence in labelled)
    return labelled + [sentence for sentence in told if sentence.has(Role.BLOCKER) or not denied]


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


def _doing(said: Sequence[Sentence], role: Role, *like: Role) -> list[Sentence]:
    """The sentences that have the role, outside the sections that are for something else."""
    able = [
        _with_label(sentence)
        for sentence in said
        if sentence.chance(role, *like) >= (LIKELY if sentence.has(*_JOBS) else _POSSIBLE[role])
        and sentence.section in (None, Section.CONDITIONS, *_ALSO_UNDER[role])
        and sentence.block.kind not in ("heading", "code")
        and count_words(sentence.text) >= _LEAST_WORDS
        and sentence.chance(Role.VAGUE) < max(LIKELY, sentence.chance(role, *like))
        and not _UNFILLED.fullmatch(sentence.text)
    ]
    return able if any(sentence.chance(role, *like) >= _CLEAR[role] for sentence in able) else []


def _with_label(sentence: Sentence) -> Sentence:
    return replace(sentence, label="", written=f"{sentence.label}: {sentence.written}") if sentence.label else sentence


def _best_first(sentences: Sequence[Sentence], *roles: Role) -> list[Sentence]:
    return sorted(sentences, key=lambda sentence: _CHANCE_PER_PLACE * sentence.number - sentence.chance(*roles))


def _fitted(by_need: Sequence[Sentence], room: int) -> str:
    """As many of the sentences as fit, in the text's order and with their subheadings. An ellipsis ends a selection."""
    wanted = {each.number: each if only_names_a_part(each.label) else _with_label(each) for each in by_need}
    headings = sorted(number for number, each in wanted.items() if each.block.kind == "heading")
    chosen: set[int] = set()
    for number in wanted:
        added = {number, *headings[: bisect(headings, number)][-1:]} - chosen
        room -= sum(len(f"\n{wanted[each].block.marker}{wanted[each].written}") for each in added)
        if room <= 0 and chosen:
            break
        chosen |= added
    return _quoted([wanted[number] for number in sorted(chosen)]) + (" …" if len(chosen) < len(wanted) else "")


def _quoted(sentences: Sequence[Sentence]) -> str:
    """The sentences as they were written, each block on a line of its own."""
    first = sentences[0]
    pieces = [(first.block.marker if sentences[-1].block is not first.block else "") + first.written]
    for before, each in pairwise(sentences):
        pieces.append((" " if each.block is before.block else f"\n{each.block.marker}") + each.written)
    return "".join(pieces)
