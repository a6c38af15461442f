"""Which real files a claimed pattern stands for. In a file's name, wildcards and braces are ordinary characters."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from passdown_domain.leases.forms import forms_of
from passdown_domain.leases.paths import covers, fold_case, literal_ends, respell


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


def _comparable(path: str) -> str:
    return fold_case(respell(path))


def _starting(ordered: list[tuple[str, str]], start: str) -> list[tuple[str, str]]:
    def head(item: tuple[str, str]) -> str:
        return item[0][: len(start)]

    return ordered[bisect_left(ordered, start, key=head) : bisect_right(ordered, start, key=head)] if start else ordered
