"""What has become of an item's thread since it came, and how the tracker now differs from it."""

from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from passdown.client.clients import Client
from passdown.importing.edges import Edges
from passdown.importing.items import Item
from passdown.importing.posts import Post
from passdown.wire.common import PAGE_MAX
from passdown.wire.threads import Thread
from passdown_domain.leases.events import StatusReported
from passdown_domain.threads.events import ThreadClosed, ThreadPlanned, ThreadReopened
from passdown_domain.threads.state import CLOSED

_TELLING = ",".join(kind.TYPE for kind in (ThreadPlanned, ThreadClosed, ThreadReopened, StatusReported))


class Past(Struct):
    """What a thread has ever had. Whatever of this it now lacks, someone took away on purpose."""

    after: set[str] = field(default_factory=set)
    parents: set[str] = field(default_factory=set)
    reported: bool = False
    reopened: bool = False
    came_closed: bool = False


def past_of(client: Client, thread_id: str) -> Past:
    past, parked = Past(), True
    for event in client.each(client.events, subject=thread_id, type=_TELLING):
        match event.type:
            case ThreadPlanned.TYPE:
                past.after.update(event.data["plan"].get("after", ()))
                past.parents.update(filter(None, [event.data["plan"].get("parent")]))
                parked &= "not_before" not in event.data["changed"]
            case ThreadClosed.TYPE:
                past.came_closed = parked
            case ThreadReopened.TYPE:
                past.reopened = True
            case StatusReported.TYPE:
                past.reported = True
    return past


def comments_brought(client: Client, thread: Thread) -> set[str | None]:
    """The source ids of a thread's comments."""
    found, page = set(), thread.comments
    while True:
        found |= {comment.source_id for comment in page.items}
        if page.next is None:
            return found
        page = client.thread(thread, limit=PAGE_MAX, cursor=page.next).comments


def changes(client: Client, tracker: str, item: Item, post: Post, thread: Thread) -> Iterator[str]:
    """How an item differs from the one that came. The text holds all its fields, so it shows any change."""
    if thread.title != post.title:
        yield f'Its title in {tracker} is now "{post.title}". Its thread keeps the earlier one.'
    if thread.post.body == post.body:
        return
    yield f"It has changed in {tracker} since it came. Its thread keeps the earlier text."
    if not item.finished and item.priority != thread.priority:
        remedy = f"passdown plan {thread.id} --priority {item.priority}"
        yield f"Its priority is {item.priority} in {tracker} and {thread.priority} here. To agree: {remedy}"
    if not item.finished and thread.state in CLOSED and past_of(client, thread.id).came_closed:
        yield f"It was reopened in {tracker}, and is {thread.state} here. To agree: passdown reopen {thread.id}"


def new_edges(client: Client, tracker: str, edges: Edges, thread: Thread, ids: Mapping[str, str]) -> Iterator[str]:
    """The edges that a thread has never had, to those of the threads in `ids`."""
    after = [each for each in edges.after if each in ids and ids[each] not in thread.after]
    parent = edges.parent if edges.parent and edges.parent in ids and ids[edges.parent] != thread.parent else None
    if not (after or parent):
        return
    past, plan = past_of(client, thread.id), f"To agree: passdown plan {thread.id}"
    for each in after:
        if ids[each] not in past.after:
            yield f"It comes after {each} in {tracker}, and not here. {plan} --after {ids[each]}"
    if parent and ids[parent] not in past.parents:
        yield f"It is under {parent} in {tracker}, and not here. {plan} --parent {ids[parent]}"
