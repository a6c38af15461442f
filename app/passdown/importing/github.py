"""Reading the output of `gh issue list --json`, which has only the fields that were asked for."""

import re
from collections import defaultdict
from collections.abc import Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from passdown.importing.items import MEND, Comment, Export, Item, Record, State, remaining, stated

_ISSUE_URL = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/(?:issues|pull)/(\d+)")
_DEFAULT_LIMIT, _SEARCH_LIMIT, _COMMENTS_LIMIT = 30, 1000, 100
_WITHOUT = {
    "url": "ids do not name their repository, so a later export with `url` would add every issue again",
    "state": "every issue counts as open",
    "stateReason": "an issue that was closed as not planned counts as done",
    "body": "issues have no text",
    "labels": "issues have no keywords",
    "comments": "comments stay behind",
    "blockedBy": "no issue waits on another",
    "parent": "no issue is under another",
}
_ALSO_TOLD_BY = {"state": "closed", "blockedBy": "blocking", "parent": "subIssues"}


class _User(Struct, frozen=True):
    login: str = ""


class _Label(Struct, frozen=True):
    name: str


class _Comment(Struct, frozen=True, rename="camel"):
    body: str = ""
    author: _User | None = None
    created_at: str = ""


class _Reference(Struct, frozen=True):
    number: int | None = None
    url: str = ""
    state: str = ""

    def id(self, with_repository: bool) -> str:
        """As GitHub writes it: `owner/name#12`."""
        found = _ISSUE_URL.match(self.url)
        return f"{found[1]}#{found[2]}" if found and with_repository else f"#{self.number}"


class _References(Struct, frozen=True, rename="camel"):
    nodes: tuple[_Reference, ...] = ()
    total_count: int = 0


class _Issue(_Reference, frozen=True, kw_only=True, rename="camel"):
    title: str
    body: str = ""
    closed: bool = False
    state_reason: str = ""
    author: _User = _User()
    created_at: str = ""
    labels: tuple[_Label, ...] = ()
    comments: tuple[_Comment, ...] = ()
    parent: _Reference | None = None
    sub_issues: _References = _References()
    blocked_by: _References = _References()
    blocking: _References = _References()

    def __post_init__(self) -> None:
        if self.number is None and not _ISSUE_URL.match(self.url):
            raise ValueError("it has neither `url` nor `number`")


def read(records: Mapping[str, Record]) -> Export:
    """`records` are keyed by their place in the file."""
    export, issues = Export("GitHub"), {}
    for place, record in records.items():
        try:
            issues[place] = msgspec.convert(stated(record), _Issue, strict=False)
        except msgspec.ValidationError as error:
            export.leave_out(place, f"It is not an issue as `gh issue list --json` writes one: {error}. {MEND}")
    _note_gaps(export, list(records.values()))

    # Either end may state an edge, and an export need not have the fields of both.
    blockers: defaultdict[str, list[str]] = defaultdict(list)
    parents: dict[str, str] = {}
    for place, issue in issues.items():
        item, qualified = _item(issue, place, stated(records[place])), bool(issue.url)
        export.items.append(item)
        parents |= {each.id(qualified): item.id for each in issue.sub_issues.nodes}
        for each in issue.blocking.nodes:
            blockers[each.id(qualified)].append(item.id)
        awaited = (*issue.blocked_by.nodes, *filter(None, [issue.parent]))
        export.spent |= {each.id(qualified) for each in awaited if each.state.upper() == "CLOSED"}
        if len(issue.comments) == _COMMENTS_LIMIT:
            export.note(item.id, f"gh may have stopped at {_COMMENTS_LIMIT} comments. Any others stay on GitHub.")
        if issue.blocked_by.total_count > len(issue.blocked_by.nodes):
            export.note(item.id, "gh listed only some of its blockers. Add the others with `passdown plan --after`.")
    export.items = [
        replace(it, after=(*it.after, *blockers[it.id]), parent=it.parent or parents.get(it.id)) for it in export.items
    ]
    return export


def _item(issue: _Issue, place: str, record: Record) -> Item:
    qualified = bool(issue.url)
    state, reason = _state(issue)
    labels = tuple(each.name for each in issue.labels)
    brief = {"author": issue.author.login, "labels": labels or None}
    return Item(
        id=issue.id(qualified),
        place=place,
        title=issue.title,
        author=issue.author.login,
        created=issue.created_at,
        state=state,
        reason=reason,
        labels=labels,
        after=tuple(each.id(qualified) for each in issue.blocked_by.nodes),
        parent=issue.parent.id(qualified) if issue.parent else None,
        sections={"": issue.body},
        comments=tuple(Comment((it.author or _User()).login, it.created_at, it.body) for it in issue.comments),
        record=remaining(stated(record | brief), ("number", "title", "body", "comments")),
    )


def _state(issue: _Issue) -> tuple[State, str]:
    if issue.state.upper() in ("", "OPEN") and not issue.closed:
        return "open", ""
    if (reason := issue.state_reason.upper()) in ("NOT_PLANNED", "DUPLICATE"):
        return "abandoned", f"It was closed on GitHub as {reason.lower().replace('_', ' ')}."
    return "done", "It was closed on GitHub."


def _note_gaps(export: Export, records: list[Record]) -> None:
    """gh leaves things out without a word, so say what this export cannot hold."""
    fields = {name for record in records for name in record}
    for name, consequence in _WITHOUT.items():
        if fields.isdisjoint({name, _ALSO_TOLD_BY.get(name)}):
            export.note("the export", f"It lacks `{name}`, so {consequence}. To keep that, add the field to --json.")
    if len(records) in (_DEFAULT_LIMIT, _SEARCH_LIMIT):
        export.note(
            "the export",
            f"It has exactly {len(records):,} issues, so gh may have stopped early. "
            "Export with --state all, a higher --limit and no search, and run this again.",
        )
