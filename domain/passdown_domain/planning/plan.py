"""A thread's plan: how urgent it is, what it comes after, what it is part of, and what it will touch."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from passdown_domain.clock import Instant
from passdown_domain.errors import invalid
from passdown_domain.leases.resources import RESOURCE_MAX, RESOURCES_MAX, valid_line, valid_list
from passdown_domain.limits import limit

PRIORITY_DEFAULT = 2
PRIORITY_LAST = 4
AFTER_MAX = limit("plan_after_max_threads", 256)
PATHS_MAX = limit("plan_paths_max", RESOURCES_MAX - 1)  # They share a lease with the thread.

Priority: TypeAlias = Annotated[int, Meta(ge=0, le=PRIORITY_LAST, description="0 is the most urgent.")]


class Plan(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`not_before` is a reading of the clock. `paths` are patterns in `repository`, which has the aliases."""

    priority: int = PRIORITY_DEFAULT
    after: tuple[str, ...] = ()
    parent: str | None = None
    not_before: Instant | None = None
    paths: tuple[str, ...] = ()
    repository: str | None = None
    repository_aliases: tuple[str, ...] = ()


def valid_paths(typed: Sequence[str]) -> tuple[str, ...]:
    """Each pattern once, in the spelling that a lease gives it. It may be written as a `path:` resource."""
    if len(typed) > PATHS_MAX:
        raise invalid("paths", f"may name at most {PATHS_MAX}. One pattern covers many files.")
    patterns = [each.strip().removeprefix("path:") for each in typed]
    if "" in patterns:
        raise invalid(f"paths[{patterns.index('')}]", "is empty. Give a file, or a pattern such as src/**.")
    return tuple(each.removeprefix("path:") for each in valid_list([f"path:{each}" for each in patterns], "paths"))


def valid_source_id(typed: str) -> str:
    if not typed.strip():
        raise invalid("source_id", "is empty. Give the item's id in the tracker that it comes from, or leave it out.")
    return valid_line(typed.strip(), "source_id", RESOURCE_MAX)
