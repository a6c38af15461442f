"""An ordinary Markdown note as the fields of a handoff. None of the note's text is dropped."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import msgspec

from passdown_domain.artifacts.errors import DamagedHeader, invalid_payload
from passdown_domain.artifacts.format import (
    NO_FOCUS,
    NOTE_FRESHNESS,
    NOTE_LIMITATION,
    OPENING_HEADING,
    Header,
    length,
    parse_header,
    shorten,
    split_front,
    trim,
)
from passdown_domain.artifacts.outline import Heading, block_starts, first_paragraph, headings
from passdown_domain.artifacts.payload import MAX_SECTIONS, RULES, SECTION_RULES, is_relative, without_place
from passdown_domain.limits import limit
from passdown_domain.rubric.outline import parts_of
from passdown_domain.search.query import COMMON_WORDS
from passdown_domain.secrets.scan import refuse_secrets

MAX_MENTIONS = limit("artifact_note_mentions", 500)

_BODY_CHARS = SECTION_RULES["body"].chars
_COLOUR = re.compile(r"\x1b(?:\[[0-9;:]*+[mK]|\(B)")  # grep adds the K, and tput the (B.
_TAG = re.compile(r"^</?[a-z_]+>$", re.MULTILINE)
_PUNCTUATION = ".,:;!?()[]*`'\"“”‘’…，。："


def note_fields(text: str, source: str) -> dict[str, Any]:
    """Every field that a note can give. Where it was written, and of which files, is for the caller."""
    refuse_secrets(text, source)
    recorded, front, body = _without_front(text)
    if not body.strip():
        raise invalid_payload(f"{source} is empty. Write the goal, the progress and the next step in it.")
    lines = body.strip("\n").split("\n")
    outline = headings(lines)
    title = _title_heading(lines, outline)
    # A heading that is too long for a title is cut there, so it also stays in the text.
    fits = title and length(title.text) <= RULES["title"].chars
    sections = _sections(lines, outline, title if fits else None)
    if front:
        sections.append({"heading": "Front matter", "body": f"```yaml\n{front}```"})
    said = parts_of(body)
    opening = first_paragraph(body) or next(line.strip() for line in lines if line.strip())
    named = re.search(r"^title:[ \t]*+[\"']?(.*[^\s\"'])", front, re.MULTILINE)
    name = title.text if title else named[1] if named else _first_line(body, said.get("objective"))
    name = shorten(" ".join(name.split()), RULES["title"].chars)
    summary = first_paragraph(said.get("objective", "")) or opening
    return {
        "title": name,
        "summary": shorten(summary, RULES["summary"].chars),
        "keywords": _keywords(name),
        "resume_focus": shorten(said.get("next_step", NO_FOCUS), RULES["resume_focus"].chars),
        "freshness": [NOTE_FRESHNESS],
        "limitations": [NOTE_LIMITATION],
        "sections": _within_count([part for section in sections for part in _within_length(section)]),
    } | recorded


def uncoloured(text: str) -> str:
    """The text without the codes that colour it, as when it was saved from a terminal."""
    return _COLOUR.sub("", text)


def mentioned_paths(text: str) -> list[str]:
    """The words of a note that could be paths in its repository, in the order of their first mention."""
    words = re.findall(r"(?<=`)[^`\n]{1,200}(?=`)", text) + re.split(r"[\s`\"'“”‘’()<>,;*，。]+", text)
    paths = (without_place(word.rstrip(".:!?")) for word in words if re.search(r"[./\\]\w|\w/", word))
    return list(dict.fromkeys(path for path in paths if is_relative(path)))[:MAX_MENTIONS]


def _without_front(text: str) -> tuple[dict[str, Any], str, str]:
    """The fields of an earlier artifact's header, any other front matter as it stands, and the body."""
    front, body = split_front(text)
    if front is None or not re.match(r"\s*[\w-]+:", front):
        return {}, "", text
    header = Header()
    with suppress(DamagedHeader):
        header = parse_header(front)
    if not header.artifact_contract:
        return {}, front, body
    return (
        {key: value for key, value in msgspec.structs.asdict(header).items() if key in RULES and value},
        "",
        body,
    )


def _title_heading(lines: list[str], outline: list[Heading]) -> Heading | None:
    """The first heading, if it opens the note and no other is its peer, or if it is of the first level."""
    if not outline:
        return None
    first = outline[0]
    opens = not "".join(lines[: first.start]).strip()
    alone = all(other.level > first.level for other in outline[1:])
    return first if first.level == 1 or (opens and alone) else None


def _sections(lines: list[str], outline: list[Heading], title: Heading | None) -> list[dict[str, str]]:
    others = [heading for heading in outline if heading is not title]
    level = max(2, min((heading.level for heading in others), default=2))
    tops = [each for each in others if each.level <= level and length(each.text) <= SECTION_RULES["heading"].chars]
    ends = [*(heading.start for heading in tops), len(lines)]
    before = lines[: ends[0]]
    if title:
        del before[title.start : title.end]
    sections = [{"heading": OPENING_HEADING, "body": "\n".join(before)}] if trim("".join(before)) else []
    for heading, end in zip(tops, ends[1:], strict=True):
        body = "\n".join(lines[heading.end : end])
        sections.append({"heading": heading.text, "body": trim(body) or "(empty)"})
    return sections or [{"heading": OPENING_HEADING, "body": "\n".join(lines)}]


def _within_length(section: dict[str, str]) -> list[dict[str, str]]:
    """A section that is too long goes on under its heading again, so that its text keeps its role."""
    suffix = " (continued)"
    again = shorten(section["heading"], SECTION_RULES["heading"].chars - len(suffix)) + suffix
    first, *rest = _split(section["body"], _subheading_starts, block_starts)
    return [section | {"body": first}, *({"heading": again, "body": body} for body in rest)]


def _split(text: str, *ways: Callable[[list[str]], list[int]]) -> list[str]:
    """The text in pieces that each fit a section. Each way names lines to cut before; the first is preferred."""
    if length(text) <= _BODY_CHARS or not ways:
        return [text]
    lines = text.split("\n")
    parts = ("\n".join(lines[start:end]) for start, end in pairwise(sorted({0, *ways[0](lines), len(lines)})))
    pieces: list[list[str]] = []
    room = 0
    for part in (piece for whole in parts for piece in _split(whole, *ways[1:])):
        if length(part) >= room:
            pieces.append([])
            room = _BODY_CHARS + 1
        pieces[-1].append(part)
        room -= length(part) + 1
    return [joined for piece in pieces if trim(joined := "\n".join(piece))]


def _subheading_starts(lines: list[str]) -> list[int]:
    return [heading.start for heading in headings(lines)]


def _within_count(sections: list[dict[str, str]]) -> list[dict[str, str]]:
    """Sections past the limit go on inside those before them, headings and all, so the file reads the same."""
    for at in range(len(sections) - 1, 0, -1):
        before, section = sections[at - 1 : at + 1]
        joined = f"{trim(before['body'])}\n\n## {section['heading']}\n\n{trim(section['body'])}"
        if len(sections) > MAX_SECTIONS and length(joined) <= _BODY_CHARS:
            sections[at - 1 : at + 1] = [before | {"body": joined}]
    return sections


def _first_line(body: str, objective: str | None) -> str:
    lines = (line.strip("#*->= \t") for line in _TAG.sub("", objective or body).split("\n"))
    return next((line for line in lines if line.strip()), "Handoff")


def _keywords(title: str) -> list[str]:
    rule = RULES["keywords"]
    words = (word.strip(_PUNCTUATION) for word in unicodedata.normalize("NFC", title).lower().split())
    telling = (shorten(word, rule.chars) for word in words if re.search(r"\w", word) and word not in COMMON_WORDS)
    return list(dict.fromkeys(telling))[: rule.items] or ["handoff"]
