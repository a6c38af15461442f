"""Reading the records of `bd export`."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

import msgspec
from msgspec import Struct

from passdown.importing.items import MEND, Comment, Export, Item, Record, State, remaining, stated
from passdown_domain.planning.plan import Priority

_SECTIONS = {
    "description": "",
    "design": "Design",
    "acceptance_criteria": "Acceptance criteria",
    "notes": "Notes",
    "close_reason": "Why it was closed",
}
_NOT_WORK = frozenset({"agent", "gate", "merge-request", "message", "molecule", "rig", "role"})
# The first four order work. The others are links, which stay in the text.
_EDGE_TYPES = frozenset({
    "blocks", "parent-child", "conditional-blocks", "waits-for",
    "approved-by", "assigned-to", "attests", "authored-by", "caused-by", "delegated-from", "discovered-from",
    "duplicates", "related", "relates-to", "replies-to", "supersedes", "tracks", "until", "validates",
})  # fmt: skip


class _Dependency(Struct):
    depends_on_id: str
    type: str = "blocks"
    metadata: object = None

    def __post_init__(self) -> None:
        self.depends_on_id, self.type = self.depends_on_id.strip(), self.type.strip().lower()


class _Comment(Struct, frozen=True):
    text: str = ""
    author: str = ""
    created_at: str = ""


class _Issue(Struct):
    id: str
    title: str
    status: str = "open"
    priority: Priority = 0  # Versions that leave out empty members leave out a priority of 0.
    issue_type: str = "task"
    assignee: str = ""
    created_by: str = ""
    created_at: str = ""
    defer_until: datetime | None = None
    pinned: bool = False
    ephemeral: bool = False
    is_template: bool = False
    labels: tuple[str, ...] = ()
    dependencies: tuple[_Dependency, ...] = ()
    comments: tuple[_Comment, ...] = ()

    def __post_init__(self) -> None:
        self.id, self.status = self.id.strip(), self.status.strip().lower()

    def targets(self, edge_type: str) -> list[str]:
        return [each.depends_on_id for each in self.dependencies if each.type == edge_type]


def read(records: Mapping[str, Record]) -> Export:
    """`records` are keyed by their place in the file."""
    export, issues = Export("beads"), {}
    for place, record in records.items():
        if record.get("_type", "issue") != "issue":
            export.note(place, "It is a memory or another record that is not an issue, and stays behind.")
            continue
        try:
            issue = msgspec.convert(stated(record), _Issue, strict=False)
        except msgspec.ValidationError as error:
            export.leave_out(place, f"It is not an issue as beads writes one: {error}. {MEND}")
            continue
        if issue.status == "tombstone":
            export.note(issue.id, "It was deleted in beads, and stays behind.")
            export.spent.add(issue.id)
        else:
            issues[place] = issue

    children: defaultdict[str, list[str]] = defaultdict(list)
    for issue in issues.values():
        for target in issue.targets("parent-child"):
            children[target].append(issue.id)
    deferred = [it.id for it in issues.values() if it.status == "deferred" and not it.defer_until]
    shelved = _descendants(deferred, children)

    for place, issue in issues.items():
        record = stated(records[place])
        state, reason = _state(issue, issue.id in shelved)
        parent = next(iter(issue.targets("parent-child")), None)
        if len(set(issue.targets("parent-child"))) > 1:
            export.note(issue.id, f"A thread has one parent. It is under {parent}, and its text names the others.")
        for unknown in sorted({each.type for each in issue.dependencies} - _EDGE_TYPES):
            export.note(issue.id, f'An edge of the type "{unknown}" orders no work in beads, and is only in its text.')
        awaited = [child for spawner in issue.targets("waits-for") for child in children[spawner] if child != issue.id]
        edges = {"dependencies": ", ".join(f"{each.depends_on_id} ({each.type})" for each in issue.dependencies)}
        export.items.append(
            Item(
                id=issue.id,
                place=place,
                title=issue.title,
                author=issue.created_by,
                created=issue.created_at,
                state=state,
                reason=reason,
                priority=issue.priority,
                labels=issue.labels,
                after=(*issue.targets("blocks"), *awaited),
                parent=parent,
                not_before=issue.defer_until,
                sections={heading: str(record[name]) for name, heading in _SECTIONS.items() if name in record},
                comments=tuple(Comment(each.author, each.created_at, each.text) for each in issue.comments),
                record=remaining(stated(record | edges), ("_type", "id", "title", "comments", *_SECTIONS)),
            )
        )
    return export


def _state(issue: _Issue, under_deferred: bool) -> tuple[State, str]:
    """What `bd ready` holds back for a cause that is no edge and no date arrives blocked."""
    if issue.status == "closed":
        return "done", "It was closed in beads."
    if issue.status != "open" and not (issue.status == "deferred" and issue.defer_until):
        assigned = f', and its assignee "{issue.assignee}"' if issue.assignee else ""
        return "blocked", f'Its status in beads was "{issue.status}"{assigned}.'
    if under_deferred:
        return "blocked", "It was under an issue that beads had deferred with no date."
    if issue.issue_type in _NOT_WORK:
        return "blocked", f"It was a {issue.issue_type} in beads, which is not offered as work."
    if issue.pinned or issue.ephemeral or issue.is_template:
        return "blocked", "It was pinned, ephemeral or a template in beads, which is not offered as work."
    if conditions := issue.targets("conditional-blocks"):
        return "blocked", f"In beads it was to be done only if {conditions[0]} failed."
    if any(each.type == "waits-for" and "any-children" in str(each.metadata) for each in issue.dependencies):
        return "blocked", "In beads it waited for any one of several issues. Here it comes after them all."
    return "open", ""


def _descendants(roots: list[str], children: Mapping[str, list[str]]) -> set[str]:
    found: set[str] = set()
    level = set(roots)
    while level := {child for parent in level for child in children.get(parent, ())} - found:
        found |= level
    return found
