"""Path patterns: their one spelling, and whether two of them can name the same file.

Within a segment `*` is any run of characters and `?` is one. A whole segment `**` is any run of segments:
zero or more, or one or more at the end of a pattern. Every other character stands for itself.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence

from passdown_domain.errors import invalid
from passdown_domain.limits import limit
from passdown_domain.text import printable

MAX_PATH_CHARACTERS = limit("max_path_characters", 1024)
MAX_PATH_SEGMENTS = limit("max_path_segments", 64)
MAX_PATH_SEGMENT_CHARACTERS = limit("max_path_segment_characters", 255)

# NFC joins at most four characters into one, so longer input is refused before any work is spent on it.
_MAX_SPELLING_CHARACTERS = 4 * MAX_PATH_CHARACTERS

_ABSOLUTE = re.compile(r"/|(?:~|[A-Za-z]:)(?:/|\Z)")
_WILDCARD = re.compile(r"[*?]")
_STARS = re.compile(r"\*+")

# Neither can occur in a segment of a pattern, which frees them to stand for something else.
_NOT_A_DOT = "/"
_ORDINARY = str.maketrans("*?", "\0\0")

_Agree = Callable[[str, str], bool]
Spend = Callable[[int], None]  # Is told of work before it is done, and may refuse it.


def free(steps: int) -> None:
    pass


def normalize(pattern: str, field: str = "resource") -> str:
    """The one spelling of a pattern. One that names a directory, as `src/` and `.` do, ends in `**`.

    Refuses a pattern that is empty, is not inside the repository, holds a control character or is too long.
    """
    _check_size(field, len(pattern) > _MAX_SPELLING_CHARACTERS, f"{MAX_PATH_CHARACTERS} characters")
    if not pattern.strip():
        raise invalid(field, "has an empty path. Name a file or a pattern, or `**` for the whole repository.")
    if printable(pattern) != pattern or "\n" in pattern or "\t" in pattern:
        raise invalid(field, "has a control character in its path. Remove it, or match it with `?`.")

    spelled = respell(pattern)
    segments = _resolve(spelled.split("/"), field)
    normal = "/".join(segments)
    # The second test catches `./C:/src`, whose normal form would itself be refused.
    if _ABSOLUTE.match(spelled) or _ABSOLUTE.match(normal):
        raise invalid(field, "has an absolute path. Give it from the repository's root, as in `src/app.py`.")

    _check_size(field, len(normal) > MAX_PATH_CHARACTERS, f"{MAX_PATH_CHARACTERS} characters")
    _check_size(field, len(segments) > MAX_PATH_SEGMENTS, f"{MAX_PATH_SEGMENTS} segments")
    _check_size(
        field,
        max(map(len, segments)) > MAX_PATH_SEGMENT_CHARACTERS,
        f"{MAX_PATH_SEGMENT_CHARACTERS} characters in one segment",
    )
    return normal


def overlap(a: str, b: str, spend: Spend = free) -> bool:
    """Whether some path matches both normalized patterns. No path has an empty, `.` or `..` segment.

    Nothing backtracks, so the cost is at worst proportional to the product of the two lengths.
    """

    def agree(one: str, other: str) -> bool:
        # Only what stands between two stars is tried in more than one place.
        searching = one.count("*") > 1 or other.count("*") > 1
        spend(3 + (len(one) + len(other)) // 8 + (len(one) * len(other) // 16 if searching else 0))
        return _segments_agree(one, other)

    segments, others = _segments(a), _segments(b)
    spend(3 + (len(segments) + len(others)) // 4)
    return _intersect(segments, others, "**", agree)


def covers(pattern: str, path: str) -> bool:
    """Whether a normalized pattern matches a real file, in whose name `*` and `?` are ordinary characters.

    The path may be in any spelling. One outside the repository is covered by nothing.
    """
    spelled = respell(path)
    if spelled.startswith("/"):
        return False
    names: list[str] = []
    for name in spelled.translate(_ORDINARY).split("/"):
        if name == "..":
            if not names:
                return False
            names.pop()
        elif name not in ("", "."):
            names.append(name)
    return _intersect(_segments(pattern), names, "**", _segments_agree)


def literal_ends(pattern: str) -> tuple[str, str]:
    """The text that every path matching a normalized pattern starts with, and the text that it ends with."""
    # A leading `**/` may match nothing, slash included, so that slash is no part of the end.
    end = _WILDCARD.split(pattern.removeprefix("**/"))[-1]
    return _WILDCARD.split(pattern, maxsplit=1)[0], end


def is_literal(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern


def longest_literal(pattern: str) -> str:
    """Text that every path matching a normalized pattern holds somewhere."""
    return max((run.strip("/") for run in _WILDCARD.split(pattern)), key=len)


def fold_case(path: str) -> str:
    """One character for one, since `?` counts them."""
    return path.lower() if path.isascii() else "".join(map(_fold, path))


def _fold(character: str) -> str:
    return next(each for each in (character.casefold(), character.lower(), character) if len(each) == 1)


def _check_size(field: str, exceeded: bool, most: str) -> None:
    if exceeded:
        raise invalid(field, f"has a path of more than {most}. Name a directory above it, or use a wildcard.")


def respell(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/")


def _resolve(parts: list[str], field: str) -> list[str]:
    if parts[-1] in ("", ".", ".."):
        parts = [*parts, "**"]
    segments: list[str] = []
    braced = any("{" in part for part in parts)
    for part in parts:
        if part == "..":
            if not segments:
                raise invalid(field, "has a path that leaves the repository. Give it from the root down.")
            if segments.pop() == "**":
                raise invalid(field, "has `..` after `**`, which names no one directory. Remove the `..`.")
        elif part == "**":
            if segments[-1:] != ["**"]:
                segments.append(part)
        elif part not in ("", "."):
            # In `{src/**,docs}` the stars become a segment of their own once the braces are expanded.
            segments.append(part if braced else _STARS.sub("*", part))
    return segments


def _segments(pattern: str) -> list[str]:
    """The pattern's segments, written so that `**` always means zero or more."""
    segments = pattern.split("/")
    if segments[-1] == "**":
        segments.insert(-1, "*")
    return segments


def _segments_agree(a: str, b: str) -> bool:
    """Whether some name other than `.` and `..` matches both."""
    if a == b or a == "*" or b == "*":
        return True
    if is_literal(a) and is_literal(b):
        return False
    for short, other in ((a, b), (b, a)):
        # Only these can force a common name to be all dots. One of their `?` must be something else.
        if short in ("?", "??", ".?", "?."):
            choices = (short.replace("?", _NOT_A_DOT, 1), _NOT_A_DOT.join(short.rsplit("?", 1)))
            return any(_intersect(choice, other, "*", _characters_agree) for choice in choices)
    return _intersect(a, b, "*", _characters_agree)


def _characters_agree(a: str, b: str) -> bool:
    return a == b or a == "?" or b == "?" or (_NOT_A_DOT in (a, b) and "." not in (a, b))


def _intersect(a: Sequence[str], b: Sequence[str], star: str, agree: _Agree) -> bool:
    """Whether some sequence matches both. `star` matches any run of items, and all else matches one item.

    The items are the characters of a segment, or the segments of a pattern.
    """
    if star not in a:
        a, b = b, a
    if star not in a:
        return len(a) == len(b) and all(map(agree, a, b))
    chunks = _split(a, star)
    if star not in b:
        return _place(chunks, b, agree)
    # Each side's stars can swallow the other's whole middle, so only the ends can disagree.
    others = _split(b, star)
    heads_agree = all(map(agree, chunks[0], others[0]))
    return heads_agree and all(map(agree, reversed(chunks[-1]), reversed(others[-1])))


def _split(items: Sequence[str], star: str) -> list[list[str]]:
    chunks: list[list[str]] = [[]]
    for item in items:
        if item == star:
            chunks.append([])
        else:
            chunks[-1].append(item)
    return chunks


def _place(chunks: list[list[str]], fixed: Sequence[str], agree: _Agree) -> bool:
    """Whether the chunks fit over `fixed` in order, with the first at its start and the last at its end."""
    head, *middle, tail = chunks
    slack = len(fixed) - sum(map(len, chunks))
    if slack < 0 or not all(map(agree, head, fixed)) or not all(map(agree, reversed(tail), reversed(fixed))):
        return False
    # The leftmost place leaves the most room for the rest, so no choice is ever taken back.
    at = len(head)
    for chunk in middle:
        while not all(map(agree, chunk, fixed[at : at + len(chunk)])):
            if slack == 0:
                return False
            at += 1
            slack -= 1
        at += len(chunk)
    return True
