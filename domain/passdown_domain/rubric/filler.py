"""Words that fill a place and say nothing."""

import re

from passdown_domain.rubric.words import count_words


def _phrases(text: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))


# Something is meant to be written here later.
_PLACEHOLDERS = _phrases("""
    tba, tbc, tbd, todo, to do, wip, fixme, x, xx, xxx, y, z, foo, bar, foo bar, asdf, blah, placeholder,
    pending, later, unknown, idk, dunno, n a, na, not applicable, see above, see below, as above, same,
    stuff, things, various, etc, text, test, ok, yes, done, to follow, to come, coming soon,
    to be determined, to be decided, to be confirmed, to be added, to be done, to be written,
    empty, not stated, null, to be filled in,
    待定, 未定, por definir, pendiente, à définir, à faire, offen, folgt, уточняется
""")
_REMINDER = re.compile(r"tb[acd] |todo fill|fill (?:this |me )?in(?: before| later|$)|lorem ipsum")
# The author says that there is nothing. That answers "what failed?", but not "what next?".
_NOTHING = _phrases("""
    none, none yet, none known, none so far, no, nothing, nothing yet, nothing so far, nil, kein,
    keine, nichts, aucun, aucune, rien, ninguno, ninguna, nada, nenhum, nessuno, geen, нет, 无, 無, なし, 없음
""")
_PROMPT = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\{\{?[^{}]*\}\}?")
_WORD = re.compile(r"[^\W_]+")


def is_placeholder(text: str) -> bool:
    """Whether the text is blank, punctuation, "n/a", "TBD" or the like."""
    words = _WORD.findall(text.casefold())
    plain = " ".join(words if len(set(words)) > 1 else words[:1])
    prompt = _PROMPT.fullmatch(text.strip(" .`")) and '"' not in text
    return bool(not plain or prompt or plain in _PLACEHOLDERS or _REMINDER.match(plain))


def is_filler(text: str) -> bool:
    """Whether the text is a placeholder, or only says "none"."""
    return is_placeholder(text) or " ".join(_WORD.findall(text.casefold())) in _NOTHING


def has_substance(text: str) -> bool:
    """Whether the text, in any language, could tell a reader something: two words, or a file or figure."""
    return not is_filler(text) and (count_words(text) > 1 or not text.strip(".!? ").isalpha())
