"""Splits a text into sentences, and notes the heading or label that each stands under."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from passdown_domain.rubric.filler import is_filler
from passdown_domain.rubric.reading.blocks import Block, blocks
from passdown_domain.rubric.reading.labels import Section, section_named

_LABEL = re.compile(r"[^\w`\"]{0,4}([^\W\d][\w ,'’()/&-]{0,48}?)(?: ?[:=](?: |$)|：|\?$| [-–—] | \| )")
_BOLD_LEAD = re.compile(r"\*\*([^*:]{1,40}?)[.?]?\*\*(?= [A-Z]|$)")
_CODE_OR_EMPHASIS = re.compile(
    r"(`[^`]{1,200}`)|\*{1,3}(?=\S)|(?<=\S)\*{1,3}|(?<!\w)_{1,2}(?=[^\W_]++(?!_\w)|\w{1,60}__?(?!\w))|(?<=[^\s_])__?(?!\w)"
)
_WRITTEN_LABEL = re.compile(r".*?(?:[:=：?]| [-–—|] )(?:[*_]{1,3}(?= |$))? ?[|>]? ?")
# A pattern that starts with a literal is tried only where that stands.
_SENTENCE_END = re.compile(
    r" (?:(?<=[.!?。] )(?<!e\.g\. |i\.e\. | vs\. )(?<! p\. )(?<!\bDr\. )(?<!`\?\? )"
    r"|(?<=[.!?][\")”*_] )|(?<=[.!?](?:\*\*|__) ))"
)
_OPENS_A_LONG_LABEL = ("what", "how", "where", "things", "next", "failed", "one")
_SIDE_NOTES = (Section.DECISIONS, Section.ASIDE)
# Within an account of work, labels such as "Tests:" and "Problem:" only divide an entry.
_ACCOUNTS = (Section.RESULT, Section.NEXT, Section.REMAINING, Section.OPEN, Section.ATTEMPTS, *_SIDE_NOTES)
_DIVIDERS = (Section.EVIDENCE, Section.INPUTS, Section.CONDITIONS, Section.OBJECTIVE, Section.RESULT)


@dataclass(frozen=True)
class Passage:
    """A sentence without its label or emphasis. A label or heading with nothing under it gives an empty one.

    `section` is announced by the sentence's own `label` or else by its heading, and so stays the same wherever lines
    are broken. `scope` also follows a label to the end of its line or list. `written` keeps the emphasis.
    """

    text: str
    written: str
    block: Block
    label: str = ""
    section: Section | None = None
    scope: Section | None = None

    @cached_property
    def is_filler(self) -> bool:
        """A bare "Done." can end a reply, but answers no label."""
        return is_filler(self.text) and (self.section is not None or self.text.casefold().rstrip(".!") != "done")


def passages(text: str) -> list[Passage]:
    """The sentences of a text in any ordinary layout: prose, Markdown, labelled lines, YAML, JSON or a table."""
    found: list[Passage] = []
    for heading, section, own in _under_headings(blocks(text)):
        said = list(_with_labels(own, section))
        if heading and (label := _labelled(heading.text, heading)).text and label.section and heading.depth > 1:
            found.append(label)
        elif heading and heading.text and not (section and section is section_named(heading.text)):
            found.append(Passage(_without_emphasis(heading.text), heading.text, heading, "", section, section))
        elif heading and section and not said:
            found.append(Passage("", "", heading, heading.text, section, section))
        found += said
    return list(_with_progress_resolved(found))


def _under_headings(every: Iterable[Block]) -> Iterator[tuple[Block | None, Section | None, list[Block]]]:
    """Each heading with its section, which may be that of a heading above it, and its blocks."""
    enclosing: list[tuple[int, Section | None]] = []
    heading: Block | None = None
    section: Section | None = None
    own: list[Block] = []
    for block in every:
        if block.kind != "heading":
            own.append(block)
            continue
        if own or not (section and heading and block.depth > heading.depth):
            yield heading, section, own
        # The opening heading is a title, whatever its words, unless it is nothing but a label.
        is_title = block.depth == 1 and heading is None and len(block.text.split()) > 1
        enclosing = [each for each in enclosing if each[0] < block.depth]
        outer = enclosing[-1][1] if enclosing else None
        section = _within(outer, None if is_title else section_named(block.text))
        enclosing.append((block.depth, section))
        heading, own = block, []
    yield heading, section, own


def _within(outer: Section | None, inner: Section | None) -> Section | None:
    divides = (outer in _ACCOUNTS and inner in _DIVIDERS) or (outer, inner) == (Section.NEXT, Section.REMAINING)
    return outer if inner is None or divides else inner


def _with_labels(own: list[Block], heading: Section | None) -> Iterator[Passage]:
    waiting: Passage | None = None
    opener: Passage | None = None
    for block in own:
        if opener and not waiting and not _is_listed_under(block, opener):
            opener = None
        for piece in _pieces(block):
            # An author who is asked for a result adds it at the end, under whichever heading is last.
            added = block.kind == "paragraph" and piece.section is Section.RESULT
            if piece.section and not added and _within(heading, piece.section) is not piece.section:
                piece = Passage(f"{piece.label}: {piece.text}".strip(), f"{piece.label}: {piece.written}", block)
            if piece.section:
                yield from [waiting] if waiting else []
                opener, waiting = piece, None if piece.text else piece
                yield from [piece] if piece.text else []
            elif waiting:
                yield replace(piece, label=waiting.label, section=waiting.section, scope=waiting.section)
                waiting = None
            elif heading in (None, Section.RESULT) and "[ ]" in block.marker:
                yield replace(piece, section=Section.REMAINING, scope=Section.REMAINING)
            else:
                yield replace(piece, section=heading, scope=opener.section if opener else heading)
    yield from [waiting] if waiting else []


def _is_listed_under(block: Block, label: Passage) -> bool:
    """A label takes what is indented below it. One on a line of its own also takes the list or lines that follow."""
    if block.depth > label.block.depth or block.kind == "code":
        return True
    if label.block.kind != "paragraph":
        return False
    return block.kind != "paragraph" or not (label.text or block.after_gap or _LABEL.match(block.text))


def _pieces(block: Block) -> list[Passage]:
    if block.kind == "code":
        return [Passage(block.text, block.text, block)]
    text = block.text
    if (lead := _BOLD_LEAD.match(text)) and _section_of(lead[1]):
        text = f"{lead[1]}:{text[lead.end() :]}"
    elif block.kind == "paragraph" and text[:1].isupper() and text.replace(" ", "").isalpha() and _section_of(text):
        text += ":" if len(text.split()) < 3 or text.istitle() or text.isupper() else ""
    return [_labelled(sentence, block) for sentence in _SENTENCE_END.split(text) if sentence]


def _labelled(written: str, block: Block) -> Passage:
    sentence = _without_emphasis(written)
    if (label := _LABEL.match(sentence)) and (section := _section_of(label[1], alone=label.end() == len(sentence))):
        # In YAML, a lone bar or angle bracket says that the value is on the lines below.
        rest = sentence[label.end() :].strip().removeprefix("|").removeprefix(">").lstrip()
        return Passage(rest, _WRITTEN_LABEL.sub("", written, 1), block, label[1], section, section)
    return Passage(sentence, written, block)


def _section_of(label: str, alone: bool = False) -> Section | None:
    """Tells a label ("What I tried:") from the start of a sentence ("The import failed on Tuesday:")."""
    words = label.partition("(")[0].lower().split()
    most = 6 if words[0:1] and words[0] in _OPENS_A_LONG_LABEL else 4 if alone else 3
    return section_named(label) if len(words) <= most else None


def _without_emphasis(text: str) -> str:
    return _CODE_OR_EMPHASIS.sub(r"\1", text) if "*" in text or "_" in text else text


def _with_progress_resolved(found: list[Passage]) -> Iterator[Passage]:
    """A bare "progress" or "check" announces a criterion after the next step, and a result before it."""
    step_named = False
    for index, passage in enumerate(found):
        if passage.scope is Section.PROGRESS:
            meant = Section.CRITERION if step_named else Section.RESULT
            section = meant if passage.section is Section.PROGRESS else passage.section
            yield replace(passage, section=section, scope=meant)
        else:
            yield passage
        step_named = step_named or (passage.section is Section.NEXT and index > 0)
