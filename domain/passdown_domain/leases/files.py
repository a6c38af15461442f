"""Which real files a claimed pattern stands for. In a file's name, wildcards and braces are ordinary characters."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from passdown_domain.errors import Invalid
from passdown_domain.leases.forms import forms_of
from passdown_domain.leases.paths import covers, fold_case, literal_ends, respell
from passdown_domain.leases.resources import pattern_of, valid_resource

_UNSAFE_IN_A_PATTERN = re.compile(r"[^\w/\\.-]", re.ASCII)


def takes_in(pattern: str, path: str) -> bool:
    """Whether a lease on a normalized pattern is a lease on this file."""
    return any(covers(each, _comparable(path)) for each in forms_of(pattern))


def covered(patterns: Iterable[str], paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each pattern with each file that it takes in, without trying every pair. The paths are as git lists them."""
    forward = sorted((_comparable(path), path) for path in paths)
    backward = sorted((spelled[::-1], path) for spelled, path in forward)
    for pattern in patterns:
        files: dict[str, None] = {}
        for form in forms_of(pattern):
            start, end = literal_ends(form)
            fewest = min(_starting(forward, start), _starting(backward, end[::-1]), key=len)
            files |= {path: None for _, path in fewest if covers(form, _comparable(path))}
        yield from ((pattern, path) for path in files)


def under_others(
    leases: Mapping[str, Iterable[str]], ours: Collection[str], paths: Iterable[str]
) -> dict[str, set[str]]:
    """The files that each lease takes in, less those that one of `ours` does. `leases` has resources by id."""
    by_pattern: defaultdict[str, list[str]] = defaultdict(list)
    for lease_id, resources in leases.items():
        for pattern in filter(None, map(pattern_of, resources)):
            by_pattern[pattern].append(lease_id)
    under: defaultdict[str, set[str]] = defaultdict(set)
    for pattern, path in covered(by_pattern, paths):
        for lease_id in by_pattern[pattern]:
            under[lease_id].add(path)
    own = {path for lease_id in ours for path in under.get(lease_id, ())}
    return {lease_id: theirs for lease_id, some in under.items() if (theirs := some - own)}


def resource_around(file: str) -> str:
    """A pattern that matches the file, whatever is in its name."""
    try:
        return valid_resource(f"path:{_UNSAFE_IN_A_PATTERN.sub('*', unicodedata.normalize('NFC', file))}")
    except Invalid:
        return "path:**"


def _comparable(path: str) -> str:
    return fold_case(respell(path))


def _starting(ordered: list[tuple[str, str]], start: str) -> list[tuple[str, str]]:
    def head(item: tuple[str, str]) -> str:
        return item[0][: len(start)]

    return ordered[bisect_left(ordered, start, key=head) : bisect_right(ordered, start, key=head)] if start else ordered
