"""The outline of ordinary Markdown, and which of its parts play which role in a handoff."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Role = Literal["objective", "progress", "blockers", "next", "evidence"]

# In order of precedence: "Next goal" is a next step, and "Test status" is evidence.
_WORDS: dict[Role, tuple[str, str]] = {
    "blockers": ("block(?:er|ed|ing)|open (?:question|issue)|known issue|unresolved|stuck", "阻塞|障碍"),
    "next": ("next|to ?-?do|remaining|follow[- ]?up|focus|not (?:yet )?done|left to", "下一步|待办|次の"),
    "objective": ("objective|goal|purpose|aim|mission|intent|^task|^problem", "目标|目的|目標"),
    "evidence": ("evidence|verifi(?:ed|cation)|validation|check|test(?:ing)?|result", "验证|证据|検証"),
    "progress": ("progress|done|completed?|status|state|so far|accomplished|change|did", "进展|完成|進捗"),
}
_ROLES = {
    role: re.compile(rf"\b(?:{words})s?\b|{unspaced}", re.IGNORECASE) for role, (words, unspaced) in _WORDS.items()
}
_CODE_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")
_LABEL = re.compile(r"(?:[-*+]\s)?[*_]{0,2}(\w[\w '/-]{0,30})(?:[*_]{0,2}\s?[:：][*_]{0,2}|\*\*\s*$)")


class Heading(NamedTuple):
    """A heading that takes up the lines from `start` until `end`."""

    level: int
    text: str
    start: int
    end: int


def headings(lines: list[str]) -> list[Heading]:
    """The headings in either style. A comment in a code block is not one."""
    found: list[Heading] = []
    for at, line in _prose(lines):
        if marked := _HEADING.match(line):
            text = " ".join(marked[2].split())
            unclosed = text.rstrip("#")
            found.append(Heading(len(marked[1]), unclosed.rstrip() if unclosed[-1:] == " " else text, at, at + 1))
        elif (
            line.lstrip()[:1].isalnum()
            and (at == 0 or not lines[at - 1].strip() or (found and found[-1].end == at))
            and (rule := _UNDERLINE.fullmatch("".join(lines[at + 1 : at + 2])))
        ):
            found.append(Heading(1 if "=" in rule[1] else 2, " ".join(line.split()), at, at + 2))
    return found


def block_starts(lines: list[str]) -> list[int]:
    """Where the text can be cut without parting a paragraph, a list item or a code block."""
    return [at for at, line in _prose(lines) if not line.strip() or re.match(r"(?:[-*+]|\d+[.)])\s", line)]


def passages(text: str) -> dict[Role, str]:
    """What the text says under each role, going by its headings and by labels such as `Next step:`."""
    lines = text.split("\n")
    starts = {heading.start: heading for heading in headings(lines)}
    underlines = {heading.start + 1 for heading in starts.values() if heading.end - heading.start == 2}
    prose = dict(_prose(lines))
    said: dict[Role, list[str]] = {}
    enclosing: list[tuple[int, Role | None]] = []
    labelled: Role | None = None
    label_has_text = False
    for at, line in enumerate(lines):
        if heading := starts.get(at):
            enclosing = [each for each in enclosing if each[0] < heading.level]
            # The opening heading is a title, whatever its words, unless it is nothing but a label.
            is_title = heading.level == 1 and at == next(iter(starts)) and len(heading.text.split()) > 1
            own = None if is_title else _role(heading.text)
            enclosing.append((heading.level, own or (enclosing[-1][1] if enclosing else None)))
            labelled, line = None, "" if own else heading.text
        elif at in prose and (label := _LABEL.match(line)) and (own := _role(label[1])):
            # A bullet such as "- Tests: added" belongs to the section that lists it.
            if not (line[:2] in ("- ", "* ", "+ ") and enclosing and enclosing[-1][1]):
                labelled, line = own, line[label.end() :].strip()
                label_has_text = False
        elif not line.strip() and label_has_text:
            labelled = None
        label_has_text = label_has_text or bool(line.strip())
        if at not in underlines and (role := labelled or (enclosing[-1][1] if enclosing else None)):
            said.setdefault(role, []).append(line.rstrip())
    joined = {role: re.sub(r"\n{3,}", "\n\n", "\n".join(own)).strip() for role, own in said.items()}
    return {role: passage for role, passage in joined.items() if passage}


def first_paragraph(text: str) -> str:
    """The first run of prose, on one line."""
    lines = text.split("\n")
    skipped = {at for heading in headings(lines) for at in range(heading.start, heading.end)}
    kept = {at: line.strip() for at, line in _prose(lines) if at not in skipped and re.search(r"\w", line)}
    at = next(iter(kept), 0)
    paragraph = []
    while at in kept:
        paragraph.append(kept[at])
        at += 1
    return " ".join(" ".join(paragraph).split())


def _role(label: str) -> Role | None:
    return next((role for role, words in _ROLES.items() if words.search(label)), None)


def _prose(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines outside code blocks, with their positions."""
    opening = ""
    for at, line in enumerate(lines):
        fence = _CODE_FENCE.match(line)
        if opening:
            if fence and fence[1].startswith(opening) and not line[fence.end() :].strip():
                opening = ""
        elif fence:
            opening = fence[1]
        else:
            yield at, line
