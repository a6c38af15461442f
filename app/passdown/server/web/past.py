"""Moments in a page's address."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl

_ENDS = ("as_of", "at", "until")
_WHOLE_SECOND = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)(:\d\d)?(?:\.000)?(Z|[+-]\d\d:\d\d)?", re.ASCII)


def to_end_of_second(query: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Pages show whole seconds, so a time that is copied from one must take in all of its second."""

    def extended(time: str) -> str:
        found = _WHOLE_SECOND.fullmatch(time)
        return f"{found[1]}{found[2] or ':00'}.999999{found[3] or ''}" if found else time

    return [(name, extended(value) if name in _ENDS else value) for name, value in query]


def parameters(address: str) -> list[tuple[str, str]]:
    return parse_qsl(address.partition("?")[2])
