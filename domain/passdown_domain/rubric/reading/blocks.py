"""Splits a text into headings, paragraphs, list items, table rows and lines of code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from passdown_domain.limits import limit
from passdown_domain.rubric.reading.grammar import FUNCTION_WORDS, shape
from passdown_domain.rubric.reading.labels import section_named

Kind = Literal["heading", "paragraph", "item", "row", "code"]

_MAX_LINES = limit("lines_read", 2000)
_LEAST_WIDTH = 30
_WORDS_OF_A_LABEL = 4
_PROSE_LANGUAGES = ("text", "markdown", "md")

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FRONT_MATTER = re.compile(r"---\n\w+:.*?\n---\n", re.DOTALL)
# Such as "task: 3" or "status: paused", which are meant for a program.
_SETTING = re.compile(r"^\w+: \S+$", re.MULTILINE)
_WHOLLY_FENCED = re.compile(r"\s*```\w*\n((?:(?!```).)*)```\s*", re.DOTALL)
_JSON_KEY = re.compile(r'[{,]\s{0,20}"([\w -]{1,40})" ?:')
_JSON_PUNCTUATION = re.compile(r'["{}\[\]]')
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_TAG = re.compile(r"<(/?)([a-z_]{3,40})>")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"[-=_*|:{}\[\], >]*")
_ITEM = re.compile(r"(?:[-*+•]|(\d{1,2})[.)])(?: \[[ xX]\])?(?: |$)")
_LABEL = re.compile(r"([*_]{0,2})([^\W\d][\w '’/()-]{0,30})[*_]{0,2}(?:[:：][*_]{0,2}(?: |$)| = )")
_SENTENCE_END = re.compile(r"[.!?。][*_\"”)]*$")


class Block(NamedTuple):
    """`depth` is a heading's level, or else the indent. `line` counts from 0."""

    kind: Kind
    text: str
    line: int
    depth: int = 0
    marker: str = ""
    after_gap: bool = False


def blocks(text: str) -> Iterator[Block]:
    """The blocks of prose, Markdown, YAML or JSON, with wrapped lines joined again."""
    run: list[Block] = []
    for line in _lines(_plain(text)):
        if run and not _may_continue(run, line):
            yield from _joined(run)
            run = []
        run.append(line)
    yield from _joined(run) if run else ()


def _plain(text: str) -> str:
    text = _COMMENT.sub("", text)
    if front := _FRONT_MATTER.match(text):
        text = _SETTING.sub("", front[0]) + text[front.end() :]
    if fenced := _WHOLLY_FENCED.fullmatch(text):
        text = fenced[1]
    return _JSON_PUNCTUATION.sub("", _JSON_KEY.sub(r"\n\1: ", text)) if text.lstrip().startswith("{") else text


def _lines(text: str) -> Iterator[Block]:
    lines = text.splitlines()
    del lines[_MAX_LINES // 2 : -_MAX_LINES // 2]
    fence, is_code, gap, distinct = "", False, True, set(lines)
    numerals: set[str | None] = set()
    for number, (raw, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        line, indent = " ".join(raw.lstrip("> ").split()), len(raw) - len(raw.lstrip())
        if (mark := _FENCE.match(line)) and mark[0].startswith(fence):
            fence, is_code = ("", False) if fence else (mark[0], line[mark.end() :] not in _PROSE_LANGUAGES)
            continue
        if _RULE.fullmatch(line):
            gap = gap or not line.startswith("|")
            continue
        if is_code:
            yield Block("code", line, number, indent)
        elif not fence and (heading := _HEADING.match(line)):
            yield Block("heading", heading[2].rstrip("# "), number, len(heading[1]))
        elif tag := _TAG.fullmatch(line):
            # A tag such as <next_action> heads its text. If it is closed, it also encloses any ## headings.
            yield Block("heading", "" if tag[1] else tag[2], number, 1 if f"</{tag[2]}>" in distinct else 2)
        elif gap and _UNDERLINE.fullmatch(following.strip()) and not re.search(r"[:.]", line):
            yield Block("heading", line, number, 1 if "=" in following else 2)
        elif line.startswith("|"):
            yield Block("row", line.strip("| "), number, indent, after_gap=gap)
        elif (item := _ITEM.match(line)) and (gap or _opens_an_item(item, lines[number - 1], numerals)):
            numerals.add(item[1])
            yield Block("item", line[item.end() :], number, indent, item[0], gap)
        else:
            yield Block("paragraph", line, number, indent, after_gap=gap)
        gap = False


def _opens_an_item(item: re.Match[str], line_before: str, numerals: set[str | None]) -> bool:
    """A sentence that is wrapped just before "40." starts no list."""
    if item[1] is None or _SENTENCE_END.search(line_before):
        return True
    return item.end() < len(item.string) and (item[1] == "1" or str(int(item[1]) - 1) in numerals)


def _may_continue(run: list[Block], line: Block) -> bool:
    """Whether a line can be the rest of a sentence that the line before it began."""
    last = run[-1]
    if line.kind != "paragraph" or line.after_gap or last.kind not in ("paragraph", "item"):
        return False
    stands_alone = len(run) == 1 and len(last.text.split()) <= _WORDS_OF_A_LABEL
    if _SENTENCE_END.search(last.text) or (stands_alone and last.text.rstrip("*_").endswith(":")):
        return False
    if label := _LABEL.match(line.text):
        return not (label[1] or line.depth < last.depth or _is_a_new_label(label[2], _LABEL.match(last.text)))
    opening = line.text.split()[0]
    if not opening.istitle() or last.text.split()[-1] in FUNCTION_WORDS:
        return True
    return not opening.isalpha() or opening == "I" or shape(opening.lower()) == "WORD"


def _is_a_new_label(name: str, label_before: re.Match[str] | None) -> bool:
    """A wrapped sentence can also put words and a colon at the start of a line."""
    if name[0].isupper():
        return bool(label_before or section_named(name))
    return bool(label_before and label_before[2][0].islower() and section_named(name))


def _joined(run: list[Block]) -> Iterator[Block]:
    """Lines of chat, which no full stop ends, stay apart."""
    ended = _SENTENCE_END.search(run[-1].text) or run[-1].text.endswith(":")
    chatty = run[-1].text.endswith("?") and all(line.text[:1].islower() for line in run)
    if len(run) > 1 and ((ended and not chatty) or _is_wrapped(run)):
        yield run[0]._replace(text=" ".join(line.text for line in run))
    else:
        yield from run


def _is_wrapped(run: list[Block]) -> bool:
    """Whether the lines are indented under the first, or each ends only where its next word would not have fitted."""
    width = max(_LEAST_WIDTH, *(len(line.text) for line in run))
    full = (len(f"{line.marker}{line.text} {following.text.split()[0]}") > width for line, following in pairwise(run))
    labelled = any(_LABEL.match(line.text) for line in run[1:])
    return not labelled and (run[1].depth > run[0].depth or (all(full) and (len(run) > 2 or width > 2 * _LEAST_WIDTH)))
