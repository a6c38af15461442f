"""What `passdown-hook` asks at `/hook`, and is answered. The two are upgraded apart, so fields are only added."""

from typing import Annotated

from msgspec import Meta

from passdown.wire.common import Answer, Name, Request, Seq

FilePath = Annotated[str, Meta(min_length=1, max_length=4096)]


class Edit(Request, frozen=True, kw_only=True):
    """Files that are about to change, from the repository's root. The agent also acts as the members in `also_as`."""

    paths: Annotated[list[FilePath], Meta(max_length=1000)]
    repository_names: tuple[Name, ...] = ()
    also_as: tuple[Name, ...] = ()


class Bookmark(Request, frozen=True, kw_only=True):
    """The notices up to `through` have been handed over, and so have the later ones in `also`."""

    through: Seq = 0
    also: tuple[Seq, ...] = ()


class News(Request, frozen=True, kw_only=True):
    """Asks for the notices after the bookmark, or for the brief."""

    bookmark: Bookmark
    brief: bool = False


class Activity(Request, frozen=True, kw_only=True):
    """An agent is at work, so its leases are renewed if they are due: those in `lease_ids`, or else all."""

    lease_ids: list[Name] | None = None
    edit: Edit | None = None
    news: News | None = None


class Guidance(Answer, frozen=True, kw_only=True):
    """`denial` says why the edit must not be made. `bookmark` holds once `text` has reached the agent."""

    denial: str | None = None
    text: str | None = None
    bookmark: Bookmark | None = None
