"""Finding `@name` in a text. A name may hold spaces and punctuation, so only the list of participants can end one."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from passdown_domain.errors import invalid
from passdown_domain.identity.names import NAME_MAX, fold
from passdown_domain.limits import limit

MENTIONS_MAX = limit("mentions_max", 50)
_WORDS_MAX = limit("mention_max_words", 6)
_UNSPACED_MAX = limit("mention_max_unspaced_characters", 10)

_CODE = re.compile(r"^ *```.*?(?:^ *```|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
# Thai, Lao, kana, Han and Hangul. In these the next word, or a particle, follows a name with no space between.
_UNSPACED = "[\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]"
# Not the @ of an address or of a URL.
_MENTION = re.compile(rf"(?:(?<![^\W_]|[/@])|(?<={_UNSPACED}))@(?=([^\W_][^\n]{{0,{NAME_MAX + 1}}}))")
# `@ada-bot` and `@ada/tools` do not mention ada, but `@ada's` and `@ada.` do.
_NAME_END = re.compile(r"(?<=\S)(?![-._@+/]?[^\W_])")
_UNSPACED_END = re.compile(rf"(?<=\S)(?={_UNSPACED})")


class Mentioned(NamedTuple):
    """`unknown` are the first words of the mentions that name nobody."""

    names: tuple[str, ...]
    unknown: tuple[str, ...]


def readings(text: str, field: str) -> list[tuple[str, ...]]:
    """For each mention outside code, the names that it could stand for, folded. Its first word comes first."""
    found: dict[tuple[str, ...], None] = {}
    for count, mention in enumerate(_MENTION.finditer(_CODE.sub("\n", text)), 1):
        if count > MENTIONS_MAX:
            raise invalid(field, f"has over {MENTIONS_MAX} mentions. If they are code, put them between backticks.")
        rest = mention[1].replace("’", "'")
        ends = [end.start() for end in _NAME_END.finditer(rest)][:_WORDS_MAX]
        ends += [end.start() for end in _UNSPACED_END.finditer(rest)][:_UNSPACED_MAX]
        found[tuple(fold(rest[:end]) for end in ends)] = None
    return list(found)


def resolve(mentions: Sequence[tuple[str, ...]], named: Callable[[str], str | None]) -> Mentioned:
    """Each mention means the longest name that fits. `named` gives the spelling of a present participant."""
    meant = [next(filter(None, map(named, sorted(each, key=len, reverse=True))), None) for each in mentions]
    unknown = (each[0] for each, name in zip(mentions, meant, strict=True) if name is None)
    return Mentioned(tuple(dict.fromkeys(filter(None, meant))), tuple(dict.fromkeys(unknown)))
