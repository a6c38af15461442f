"""How far a participant has read their notices. Reading marks nothing: only an acknowledgement does."""

from passdown_domain.errors import invalid
from passdown_domain.events import Event
from passdown_domain.limits import limit
from passdown_domain.workspaces import LogUpgraded

COUNTED_MAX = limit("brief_counted_max_items", 200)
LOSSES_MAX = limit("brief_counted_max_losses", 20)
FIRST_FORMAT = 2  # Of the logs whose participants have an inbox.


class InboxAcknowledged(Event, frozen=True, kw_only=True):
    """The participant has dealt with their notices up to and including the one at `through`."""

    TYPE = "inbox.acknowledged"
    name: str
    through: int

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"participant:{self.name}",)


def read_through(acknowledged: InboxAcknowledged | None, upgrade: LogUpgraded | None, last_seq: int) -> int:
    """The position after which notices are unread. Until `upgrade`, the whole log is from before there were inboxes."""
    return max(acknowledged.through if acknowledged else 0, upgrade.after if upgrade else last_seq)


def acknowledge(name: str, seq: int, read: int, last_seq: int, field: str) -> InboxAcknowledged | None:
    """The mark only moves forward, and never past notices that are yet to come."""
    if seq > last_seq:
        raise invalid(field, f"is past the log's last event, {last_seq}. Give that of the last notice that you read.")
    return InboxAcknowledged(name=name, through=seq) if seq > read else None
