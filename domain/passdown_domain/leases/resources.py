"""The things that can be leased: `thread:ID`, `path:PATTERN` and `name:ANYTHING`."""

import unicodedata
from collections.abc import Sequence

from passdown_domain.errors import invalid
from passdown_domain.leases import paths
from passdown_domain.limits import limit
from passdown_domain.text import printable

RESOURCE_MAX = limit("resource_max_bytes", 1024)
RESOURCES_MAX = limit("resources_per_lease_max", 32)


def valid_resource(typed: str, field: str = "resource") -> str:
    """The one spelling of a resource."""
    kind, _, value = typed.strip().partition(":")
    kind = kind.lower()
    if kind not in ("thread", "path", "name") or not value:
        raise invalid(field, "must be thread:ID, path:PATTERN or name:ANYTHING.")
    value = paths.normalize(value.strip(), field) if kind == "path" else value.strip()
    return valid_line(f"{kind}:{value}", field, RESOURCE_MAX)


def valid_resources(one: str | None, several: Sequence[str] | None) -> tuple[str, ...]:
    if one is not None and several is None:
        return (valid_resource(one),)
    if one is not None or not several:
        raise invalid("resource", "or `resources` is needed, and not both.")
    if len(several) > RESOURCES_MAX:
        raise invalid("resources", f"may name at most {RESOURCES_MAX}. One path pattern covers many files.")
    return tuple(dict.fromkeys(valid_resource(each, f"resources[{i}]") for i, each in enumerate(several)))


def valid_line(text: str, field: str, most: int) -> str:
    text = unicodedata.normalize("NFC", text)
    if printable(text) != text or "\n" in text or "\t" in text:
        raise invalid(field, "must be one line with no control characters.")
    if len(text.encode()) > most:
        raise invalid(field, f"may have at most {most} bytes.")
    return text


def thread_of(resource: str) -> str | None:
    return resource[7:] if resource.startswith("thread:") else None


def threads_of(resources: Sequence[str]) -> list[str]:
    return [thread for resource in resources if (thread := thread_of(resource))]


def pattern_of(resource: str) -> str | None:
    return resource[5:] if resource.startswith("path:") else None


def slot_key(resource: str, repository: str | None) -> str:
    """What tells one resource from all others. Only paths belong to a repository."""
    return f"{resource}\n{repository or ''}" if pattern_of(resource) else resource
