"""The decisions about plans."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from passdown_domain.clock import parse_time
from passdown_domain.errors import Conflict, NotFound, invalid
from passdown_domain.identity.names import fold
from passdown_domain.leases.repositories import valid_aliases, valid_repository
from passdown_domain.leases.rules import Claim
from passdown_domain.limits import limit
from passdown_domain.planning.graph import Graph, PlanTooLarge, Proposal, generations
from passdown_domain.planning.plan import AFTER_MAX, PRIORITY_DEFAULT, Plan, valid_paths
from passdown_domain.text import one_line
from passdown_domain.threads.events import KeywordList, ThreadPlanned
from passdown_domain.threads.rules import require_current, tidy_keywords
from passdown_domain.threads.state import Thread

# Between them, these bound how many threads one event can change.
DEPTH_MAX = limit("plan_depth_max_levels", 16)
DESCENDANTS_MAX = limit("plan_descendants_max_threads", 1200)
DEPENDANTS_MAX = limit("plan_dependants_max_threads", 1200)
_SUCCESSORS_MAX = limit("plan_successors_followed", 200)


class SourceExists(Conflict):
    """A thread has this source id already."""

    code = "source_exists"
    thread_id: str


class Edit(Struct, frozen=True, kw_only=True):
    """A change to a plan, as it was typed. What is unset stays as it is, and None or an empty value clears."""

    priority: int | UnsetType | None = UNSET
    add_after: Sequence[str] = ()
    remove_after: Sequence[str] = ()
    parent: str | UnsetType | None = UNSET
    not_before: str | UnsetType | None = UNSET
    paths: Sequence[str] | UnsetType | None = UNSET
    repository: str | UnsetType | None = UNSET
    repository_aliases: Sequence[str] = ()  # They go with `repository`, and a change of that replaces them.

    @property
    def adds_edges(self) -> bool:
        return bool(self.add_after or self.parent)


def first_plan(graph: Graph, thread_id: str, superseded: Thread | None, edit: Edit) -> Plan:
    """The plan of a new thread. A successor takes its predecessor's place in the graph, and starts from its plan."""
    if superseded:
        return _checked(graph, superseded.id, superseded.plan, _edited(graph, superseded.plan, edit, "after"))
    return _checked(graph, thread_id, Plan(), _edited(graph, Plan(), edit, "after"))


def plan_warnings(graph: Graph, thread: Thread, edit: Edit) -> tuple[str, ...]:
    """What is allowed in a plan, and is probably not what the edit meant."""
    warnings = []
    for parent in graph.threads([thread.plan.parent] if thread.plan.parent and not thread.finished else []):
        if parent.finished:
            warnings.append(
                f"Its parent {parent.id} is {parent.recorded}, so neither that nor what comes after it waits for this "
                "work. If they should, reopen the parent."
            )
        elif edit.parent and edit.priority is UNSET and parent.plan.priority < thread.plan.priority:
            warnings.append(
                f"Its parent has priority {parent.plan.priority}, and it has {thread.plan.priority}. "
                "If it is as urgent, give it that priority too."
            )
    return tuple(warnings)


def replan(graph: Graph, thread: Thread, edit: Edit, keywords: Sequence[str] | None) -> ThreadPlanned | None:
    """Change a plan, and the keywords if some are given. A change that leaves all as it is makes no event."""
    require_current(thread)
    plan = _checked(graph, thread.id, thread.plan, _edited(graph, thread.plan, edit, "add_after"))
    changed = [name for name in Plan.__struct_fields__ if getattr(plan, name) != getattr(thread.plan, name)]
    content = None
    if keywords is not None and tuple(map(fold, tidy_keywords(keywords))) != thread.keywords:
        content = KeywordList(tidy_keywords(keywords))
        changed.append("keywords")
    return ThreadPlanned(thread_id=thread.id, changed=tuple(changed), plan=plan, content=content) if changed else None


def claim_on(thread: Thread, holder: str, ttl_seconds: float) -> Claim:
    """What `next` takes: the thread together with its paths."""
    plan = thread.plan if thread.plan.paths else Plan()
    resources = (f"thread:{thread.id}", *(f"path:{each}" for each in plan.paths))
    return Claim(resources, plan.repository, holder, "exclusive", ttl_seconds, plan.repository_aliases)


def require_new_source(source_id: str, known_as: str | None) -> None:
    if known_as:
        raise SourceExists(f"Thread {known_as} has the source id {source_id!r} already.", thread_id=known_as)


def current(graph: Graph, typed: str, field: str) -> Thread:
    """The thread that an id stands for in a plan: itself, or the last of its successors."""
    thread_id = typed.strip().removeprefix("thread:")
    for _ in range(_SUCCESSORS_MAX):
        thread = next(iter(graph.threads([thread_id])), None)
        if thread is None:
            raise NotFound(
                f"`{field}` names {one_line(typed, 80)!r}, and there is no such thread. "
                "List the threads to find its id, which starts with th_."
            )
        if thread.superseded_by is None:
            return thread
        thread_id = thread.superseded_by
    raise invalid(field, f"names a thread that was superseded many times. Name {thread_id}, which is a later one.")


def _edited(graph: Graph, plan: Plan, edit: Edit, after_field: str) -> Plan:
    graph.threads([*edit.add_after, *edit.remove_after])  # Loaded together.
    added = [current(graph, each, after_field).id for each in edit.add_after]
    removed = {current(graph, each, "remove_after").id for each in edit.remove_after}
    if both := removed.intersection(added):
        raise invalid("remove_after", f"and `add_after` both name {min(both)}. Keep one.")
    after = tuple(each for each in dict.fromkeys((*plan.after, *added)) if each not in removed)
    changes: dict[str, Any] = {"after": after}
    if edit.priority is not UNSET:
        changes["priority"] = PRIORITY_DEFAULT if edit.priority is None else edit.priority
    if edit.parent is not UNSET:
        changes["parent"] = current(graph, edit.parent, "parent").id if edit.parent else None
    if edit.not_before is not UNSET:
        changes["not_before"] = _date(edit.not_before) if edit.not_before else None
    if edit.paths is not UNSET:
        changes["paths"] = valid_paths(edit.paths or ())
    if edit.repository is not UNSET or edit.repository_aliases:
        changes["repository"] = repository = valid_repository(edit.repository or None)
        changes["repository_aliases"] = valid_aliases(repository, edit.repository_aliases)
    return replace(plan, **changes)


def _date(typed: str) -> int:
    instant = parse_time(typed, "not_before")
    if not 0 <= instant < parse_time("9999-01-01", "not_before"):
        raise invalid("not_before", "must lie in the years 1970 to 9998.")
    return instant


def _checked(graph: Graph, thread_id: str, before: Plan, plan: Plan) -> Plan:
    """Only a new edge can make a cycle or pass a limit."""
    if len(plan.after) > AFTER_MAX:
        raise PlanTooLarge(
            f"A thread may come after {AFTER_MAX} others. Give them one parent, and let it come after that.",
            field="after",
        )
    awaited = set(plan.after).difference(before.after)
    parent = current(graph, plan.parent, "parent") if plan.parent and plan.parent != before.parent else None
    if awaited or parent:
        proposal = Proposal(graph, thread_id, plan)
        proposal.require_acyclic()
        if parent:
            ancestors = [parent, *graph.threads(parent.inherited.ancestors)]
            _require_small_family(proposal, ancestors[-1].id)
            awaited.update(dependency for each in ancestors for dependency in each.plan.after)
        _require_few_dependants(proposal, sorted(awaited))
    return plan


def _require_small_family(graph: Graph, root_id: str) -> None:
    _, *below = generations(graph, [root_id])
    if len(below) > DEPTH_MAX or sum(map(len, below)) > DESCENDANTS_MAX:
        raise PlanTooLarge(
            f"Thread {root_id} may have {DESCENDANTS_MAX:,} threads under it, on {DEPTH_MAX} levels. "
            "Choose another parent, or group the work by a keyword.",
            field="parent",
        )


def _require_few_dependants(graph: Graph, awaited: Sequence[str]) -> None:
    for links in graph.links(awaited):
        if sum(map(len, generations(graph, links.dependants))) > DEPENDANTS_MAX:
            raise PlanTooLarge(
                f"{DEPENDANTS_MAX:,} threads may wait on {links.id}, counting the children of those that come "
                "after it. Let some come after a later thread instead.",
                field="after",
            )
