"""The forms in which a claimed pattern is compared with others, so that one file has one holder however it is spelled.

The server cannot see the file system. It may ignore case, a name with braces may be a file's own, and a name without
wildcards may be a folder's. Each such doubt is settled for a conflict.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from passdown_domain.errors import Invalid, invalid
from passdown_domain.leases.paths import Spend, fold_case, free, is_literal, normalize, overlap
from passdown_domain.limits import limit

EXPANSIONS_MAX = limit("brace_expansions_per_path_max", 64)

_BRACE_OR_COMMA = re.compile(r"[{,}]")
# Names that are taken for a file's, since otherwise every lease on one would be in the way of `**/*.py`.
_A_FILE = re.compile(
    r".+\..+|.*[{}].*|(make|docker|container|gem|rake|proc|just|jenkins)file|licen[cs]e|readme|notice|codeowners"
    r"|\..*(ignore|rc|attributes|config|modules|env)"
)


@lru_cache(maxsize=1024)
def forms_of(pattern: str) -> tuple[str, ...]:
    """A normalized pattern and what its braces expand to, without case, and all that is in those that may be folders.

    A log may hold a pattern with more expansions than a claim may now have. It stands for the folder above its braces.
    """
    folded = fold_case(pattern)
    expanded = expansions(folded)
    if expanded is None:
        return folded, folded[: folded.rfind("/", 0, folded.index("{")) + 1] + "**"
    forms = [folded]
    for expansion in expanded:
        with suppress(Invalid):  # It is empty, or outside the repository.
            forms.append(normalize(expansion))
    forms += [f"{form}/**" for form in forms if is_literal(form) and not _A_FILE.fullmatch(form.rpartition("/")[2])]
    return tuple(dict.fromkeys(forms))


def require_few_expansions(pattern: str, field: str) -> None:
    if expansions(pattern) is None:
        raise invalid(field, f"has braces that stand for more than {EXPANSIONS_MAX} paths. Use `*` for some of them.")


def share_a_file(a: str, b: str, spend: Spend = free) -> bool:
    """Whether two forms conflict: some path matches both, or one names a folder that the other is in."""
    spend(2)
    literals = [(one, other) for one, other in ((a, b), (b, a)) if is_literal(one)]
    if a == b or any(other.startswith(f"{folder}/") for folder, other in literals):
        return True
    if len(literals) == 2:
        return False
    start, other_start = (form.partition("*")[0].partition("?")[0] for form in (a, b))
    return (start.startswith(other_start) or other_start.startswith(start)) and overlap(a, b, spend)


def expansions(pattern: str) -> list[str] | None:
    """What a shell would make of the braces, or None if that is too many."""
    done, pending = list[str](), [pattern]
    while pending:
        text = pending.pop()
        if choices := list(_first_choices(text)):
            pending += reversed(choices)
        else:
            done.append(text)
        if len(done) + len(pending) > EXPANSIONS_MAX:
            return None
    return done


def _first_choices(text: str) -> Iterator[str]:
    """The text with each choice of its first outermost group. Braces without a partner or a comma are ordinary."""
    unclosed: list[list[int]] = []
    first: list[int] = []
    for mark in _BRACE_OR_COMMA.finditer(text):
        if mark[0] == "{":
            unclosed.append([mark.start()])
        elif unclosed:
            unclosed[-1].append(mark.start())
            if mark[0] == "}" and len(group := unclosed.pop()) > 2:
                first = min(first or group, group)
                if not unclosed:
                    break
    for left, right in pairwise(first):
        yield text[: first[0]] + text[left + 1 : right] + text[first[-1] + 1 :]
