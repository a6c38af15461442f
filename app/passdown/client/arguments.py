"""Arguments as Python programs have them, in the form that the API takes."""

from collections.abc import Iterable
from datetime import datetime
from typing import Protocol, TypeAlias

When: TypeAlias = datetime | str
AsOf: TypeAlias = datetime | str | int


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


Id: TypeAlias = str | _HasId
Ids: TypeAlias = Id | Iterable[Id] | None


def id_of(thing: Id) -> str:
    return thing if isinstance(thing, str) else thing.id


def ids_of(things: Ids) -> list[str] | None:
    """The ids of one thing or of several."""
    if things is None or (isinstance(things, Iterable) and not isinstance(things, str)):
        return [id_of(each) for each in things or ()] or None
    return [id_of(things)]


def moment(when: AsOf | None) -> str | None:
    """A datetime without a zone is local time, as everywhere in Python."""
    if isinstance(when, datetime):
        return when.astimezone().isoformat()
    return None if when is None else str(when)


def several(values: str | Iterable[str] | None) -> list[str] | None:
    """One string is one value, and not its characters."""
    return [values] if isinstance(values, str) else list(values or ()) or None


def spaced(names: str | Iterable[str] | None) -> str | None:
    """Several names as one parameter of a query."""
    return " ".join(name.replace(" ", "%20") for name in several(names) or ()) or None
