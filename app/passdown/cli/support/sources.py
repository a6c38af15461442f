"""What the arguments of `resume` name: a file, standard input, something on a server, or only keywords."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from passdown.local.places import STANDARD_INPUT, named_file, read_input
from passdown_domain import ids
from passdown_domain.artifacts.candidates import digest_named
from passdown_domain.artifacts.format import MAX_ARTIFACT_BYTES


class Local(NamedTuple):
    raw: bytes
    label: str
    path: Path | None


def source_named(
    words: Sequence[str], keywords: Sequence[str], target_repo: str | None, sha256: str | None
) -> Local | str | None:
    """A source that was read, a thread's id or a digest, or None where there is only something to discover."""
    alone = len(words) == 1 and not keywords
    if not alone and any(word == STANDARD_INPUT or word.lower().endswith(".md") or _is_served(word) for word in words):
        raise click.UsageError("Give one file, thread or digest, or keywords. Put quotes around a path with spaces.")
    if alone and words[0] == STANDARD_INPUT:
        return Local(*read_input(STANDARD_INPUT, MAX_ARTIFACT_BYTES), None)
    if alone and (path := named_file(words[0], target_repo)):
        return Local(*read_input(str(path), MAX_ARTIFACT_BYTES), path)
    if alone and _is_served(words[0]):
        return words[0].strip()
    if not words and not keywords and is_piped():
        raw, label = read_input(STANDARD_INPUT, MAX_ARTIFACT_BYTES)
        if raw:
            return Local(raw, label, None)
    if sha256:
        raise click.UsageError("--sha256 checks a source, and none was given.")
    return None


def is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def _is_served(word: str) -> bool:
    return bool(ids.THREAD.matches(word.strip().removeprefix("thread:")) or digest_named(word))
