"""The order among some threads, and the longest chain in it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

from passdown_domain.threads.state import Thread


def order_among(threads: Sequence[Thread]) -> dict[str, list[str]]:
    """For each thread, those of the others that must be finished before it can be.

    What a parent's parts imply is said once: only its first parts follow its dependencies, and it follows its last.
    """
    known = {thread.id for thread in threads}
    own = {thread.id: [each for each in thread.unmet if each in known] for thread in threads}
    before = {thread_id: list(dependencies) for thread_id, dependencies in own.items()}
    unfinished_parts: defaultdict[str | None, list[str]] = defaultdict(list)
    for thread in threads:
        if not thread.finished:
            unfinished_parts[thread.plan.parent].append(thread.id)
    for parent in threads:
        parts = unfinished_parts[parent.id]
        siblings = set(parts)
        for first in (part for part in parts if siblings.isdisjoint(own[part])):
            before[first] += [each for each in own[parent.id] if each not in own[first]]
        if parts and not parent.finished:
            followed = {each for part in parts for each in own[part]}
            inherited = [each for each in before[parent.id] if each not in own[parent.id]]
            before[parent.id] = [*inherited, *(part for part in parts if part not in followed)]
    return before


def longest_chain(before: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """The most threads that must be finished one after another, the first first. One alone is no chain."""
    chains: dict[str, tuple[str, ...]] = {}
    for thread_id in TopologicalSorter(before).static_order():
        chains[thread_id] = (*max((chains[each] for each in before[thread_id]), key=len, default=()), thread_id)
    longest = max(chains.values(), key=len, default=())
    return longest if longest[1:] else ()
