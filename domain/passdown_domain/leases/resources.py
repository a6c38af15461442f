"""The things that can be leased: `thread:ID`, `path:PATTERN` and `name:ANYTHING`."""

import unicodedata
from collections.abc import Sequence

from passdown_domain.errors import invalid
from passdown_domain.leases import paths
from passdown_domain.leases.forms import forms_of, require_few_expansions
from passdown_domain.limits import limit
from passdown_domain.text import printable

RESOURCE_MAX = limit("resource_max_bytes", 1024)
RESOURCES_MAX = limit("resources_per_lease_max", 32)
FORMS_MAX = limit("paths_per_lease_with_expansions_max", 128)


def valid_resource(typed: str, field: str = "resource") -> str:
    """The one spelling of a resource."""
    kind, _, value = typed.strip().partition(":")
    kind = kind.lower()
    if kind not in ("thread", "path", "name") or not value:
        raise invalid(field, "must be thread:ID, path:PATTERN or name:ANYTHING.")
    value = paths.normalize(value.strip(), field) if kind == "path" else value.strip()
    resource = valid_line(f"{kind}:{value}", field, RESOURCE_MAX)
    if kind == "path":
        require_few_expansions(value, field)
    return resource


def valid_resources(one: str | None, several: Sequence[str] | None) -> tuple[str, ...]:
    if one is not None and several is None:
        return (valid_resource(one),)
    if one is not None or not several:
        raise invalid("resource", "or `resources` is needed, and not both.")
    if len(several) > RESOURCES_MAX:
        raise invalid("resources", f"may name at most {RESOURCES_MAX}. One path pattern covers many files.")
    return valid_list(several, "resources")


def valid_list(typed: Sequence[str], field: str) -> tuple[str, ...]:
    """Each resource once, if one lease can hold all that their braces stand for."""
    resources: dict[str, int] = {}
    for i, each in enumerate(typed):
        resource = valid_resource(each, f"{field}[{i}]")
        resources[resource] = len(compared_as(resource))
        if sum(resources.values()) > FORMS_MAX:
            raise invalid(field, f"may stand for at most {FORMS_MAX} paths, with braces expanded. Use `*`.")
    return tuple(resources)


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


def compared_as(resource: str) -> tuple[str, ...]:
    """A resource in each form in which it may meet another."""
    pattern = pattern_of(resource)
    return tuple(f"path:{form}" for form in forms_of(pattern)) if pattern else (resource,)


def slot_key(resource: str, repository: str | None) -> str:
    """What tells one resource from all others. Only paths belong to a repository."""
    return f"{resource}\n{repository or ''}" if pattern_of(resource) else resource
