"""Topics and the policy."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from passdown.wire.common import Answer, Request
from passdown_domain.rubric.document import TopicDocument


class Topic(TopicDocument, frozen=True):
    """A topic's document. The server sets `revision` and `seq`, and ignores them in a request.

    A request without `done_requires` leaves that as it is. An answer has it only if the request gave it or asked.
    """

    revision: int | UnsetType = UNSET
    seq: int | UnsetType = UNSET


class TopicQuery(Request, frozen=True, kw_only=True):
    revision: Annotated[int, Meta(ge=0, le=2**31)] | None = None
    with_done_requires: bool = False


class TopicSummary(Answer, frozen=True, kw_only=True):
    topic: str
    revision: int
    tagline: str | None
    enforces: bool
    done_requires: tuple[str, ...] = ()


class Policy(Answer, frozen=True, kw_only=True):
    """What holds on every topic. Each limit's name ends in its unit."""

    version: int
    posts: list[str]
    limits: dict[str, int]
