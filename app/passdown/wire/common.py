"""What the requests and answers of all features share."""

from typing import Annotated, Generic, Literal, TypeAlias, TypeVar

from msgspec import Meta, Struct

from passdown_domain.limits import limit

T = TypeVar("T")

PAGE_MAX = limit("page_max_items", 1000)
PAGE_DEFAULT = limit("page_default_items", 50)

Limit: TypeAlias = Annotated[int, Meta(ge=1, le=PAGE_MAX)]
Seq: TypeAlias = Annotated[int, Meta(ge=0, le=2**53 - 1)]
Name: TypeAlias = Annotated[str, Meta(max_length=limit("parameter_max_characters", 2048))]
Names: TypeAlias = Annotated[str, Meta(description="Names with spaces between them. Write a space in one as %20.")]
Time: TypeAlias = Annotated[Name, Meta(description="A date or time. Without an offset it is UTC.")]
AsOf: TypeAlias = Annotated[Name, Meta(description="A time or a `seq`: answer as things stood then.")]
Order: TypeAlias = Literal["asc", "desc"]


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A body or a query. An unknown field is refused."""


class Answer(Struct, frozen=True, kw_only=True):
    """Later releases may add fields, which a client ignores."""


class Empty(Request, frozen=True):
    pass


class Paged(Request, frozen=True, kw_only=True):
    limit: Limit = PAGE_DEFAULT
    cursor: Name | None = None


class IdQuery(Paged, frozen=True, kw_only=True):
    q: Name


class Past(Request, frozen=True, kw_only=True):
    as_of: AsOf | None = None


class Page(Answer, Generic[T], frozen=True, kw_only=True):
    """Part of a list. `next` is the cursor of the part after it, or null at the end."""

    items: list[T]
    next: str | None


class Written(Answer, frozen=True, kw_only=True):
    """`seq` is the position of the write's last event."""

    seq: int
