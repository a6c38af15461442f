"""The outline of ordinary Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CODE_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*")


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
