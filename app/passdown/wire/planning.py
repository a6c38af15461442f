"""Plans, and taking what is ready."""

from msgspec import UNSET, UnsetType

from passdown.wire.common import Answer, Name, Names, Request, Time
from passdown.wire.places import Place
from passdown.wire.threads import ThreadIds, ThreadSummary
from passdown_domain.leases.rules import TTL_DEFAULT, TtlSeconds, WaitSeconds
from passdown_domain.planning.plan import Priority
from passdown_domain.threads.rules import Keywords


class PlanChange(Request, frozen=True, kw_only=True):
    """What is left out stays as it is, and null clears. `paths` and `keywords` replace the whole list."""

    priority: Priority | UnsetType | None = UNSET
    add_after: ThreadIds | None = None
    remove_after: ThreadIds | None = None
    parent: Name | UnsetType | None = UNSET
    not_before: Time | UnsetType | None = UNSET
    paths: list[Name] | UnsetType | None = UNSET
    repository: Name | UnsetType | None = UNSET
    repository_aliases: list[Name] | None = None
    keywords: Keywords | UnsetType | None = UNSET


class NextLease(Request, frozen=True, kw_only=True):
    """A thread matches `keywords` if it has any of them, and `parent` if it is under that thread at any depth."""

    topic: Name | None = None
    keywords: Keywords | None = None
    ttl_seconds: TtlSeconds = TTL_DEFAULT
    parent: Name | None = None
    wait_seconds: WaitSeconds = 0


class OutlookQuery(Request, frozen=True, kw_only=True):
    """The filters of `next`."""

    topic: Name | None = None
    keywords: Names | None = None
    parent: Name | None = None


class Planned(ThreadSummary, frozen=True, kw_only=True):
    """`seq` is the position of the change, or of the log's last event if the plan was so already."""

    seq: int
    warnings: tuple[str, ...] = ()


class PlanTree(Answer, frozen=True, kw_only=True):
    """A thread among the others.

    `ancestors` start with the topmost. `descendants` are the nearest ones, of `descendant_count`, and each names its
    parent. `frees` are the first of `frees_count` threads that would be ready if this one were done.
    """

    thread: ThreadSummary
    place: Place
    ancestors: list[ThreadSummary]
    descendants: list[ThreadSummary]
    descendant_count: int
    dependants: list[ThreadSummary]
    dependant_count: int
    frees: list[ThreadSummary]
    frees_count: int


class Group(Answer, frozen=True, kw_only=True):
    """The first few of some threads. With `more`, counting stopped at `count`."""

    first: list[ThreadSummary]
    count: int
    more: bool


class Outlook(Answer, frozen=True, kw_only=True):
    """How the unfinished work stands. When `next` gives nothing, any that is `ready` has paths which are held."""

    summary: str
    ready: Group
    claimed: Group
    waiting: Group
    blocked: Group
