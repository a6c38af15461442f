"""A short post for a long note: the note's own sentences, under its own headings and labels. No word is added."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from passdown_domain.rubric.outline import abridged
from passdown_domain.rubric.reading.blocks import Block, blocks
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.sentences import Sentence, read
from passdown_domain.rubric.words import count_words

# What a successor needs, the most needed first.
_ROLES = (Role.GOAL, Role.STEP, Role.RESULT, Role.ATTEMPT, Role.CRITERION, Role.BLOCKER, Role.OPEN, Role.GUESS)
_EACH_ROLE = 4
_OPENING = 12


def excerpt(note: str, words: int) -> str:
    """At most so many words of a note, which is all of a short one. Each role gets a sentence before any gets two."""
    if count_words(note) <= words and abridged(note) == note:
        return note.strip()
    note = abridged(note)
    said = [each for each in read(note) if each.block.kind != "code" and each.text]
    headings = [block for block in blocks(note) if block.kind == "heading"]
    chosen: dict[int, Sentence] = {}
    for sentence in _in_order_of_need(said):
        longer = chosen | {sentence.number: sentence}
        if count_words(_written([longer[number] for number in sorted(longer)], headings)) <= words:
            chosen = longer
    return _written([chosen[number] for number in sorted(chosen)], headings)


def _in_order_of_need(said: Sequence[Sentence]) -> Iterator[Sentence]:
    """The opening comes last, and is all that there is of a language whose roles cannot be told."""
    for turn in zip_longest(*(_best_at(role, said) for role in _ROLES)):
        yield from filter(None, turn)
    yield from said[:_OPENING]


def _best_at(role: Role, said: Sequence[Sentence]) -> list[Sentence]:
    """Among clear ones the first is best, since a list of steps starts with the next one."""
    able = [each for each in said if each.has(role) or _says_none(each, role)]
    likeliest = sorted(able, key=lambda each: -each.chance(role))
    labelled = [each for each in able if each.announced is role]
    return list({each.number: each for each in (*labelled[:1], *likeliest)}.values())[:_EACH_ROLE]


def _says_none(sentence: Sentence, role: Role) -> bool:
    return sentence.is_filler and sentence.announced is role


def _written(sentences: Sequence[Sentence], headings: Sequence[Block]) -> str:
    text, shown, before = "", set[Block](), None
    for sentence in sentences:
        block = sentence.block
        for heading in _above(block, headings):
            if heading not in shown:
                text += f"\n\n{'#' * heading.depth} {heading.text}"
                shown.add(heading)
        if block.kind != "heading":
            start = " " if block is before else "\n\n- " if block.kind == "item" else "\n\n"
            text += start + (f"{sentence.label}: " if sentence.label else "") + sentence.written
        before = block
    return text.strip()


def _above(block: Block, headings: Sequence[Block]) -> list[Block]:
    """The headings that a block stands under, the outermost first. A heading stands under itself."""
    path: list[Block] = []
    for heading in (each for each in headings if each.line <= block.line):
        path = [*(outer for outer in path if outer.depth < heading.depth), heading]
    return path
