"""What a run leaves for the checker. Times are seconds since 1970 on this machine's true clock."""

import time
from dataclasses import dataclass, field

_EPOCH = time.time() - time.monotonic()

WRITES = (
    *("claim", "renew", "renew_many", "status", "release", "offer", "accept"),
    *("add", "next", "ask", "answer", "submit", "review", "ack"),
    *("open_task", "tool", "recover"),
)


def now():
    """A time that is comparable with the database's, and never steps back."""
    return _EPOCH + time.monotonic()


@dataclass(slots=True)
class Exchange:
    """One request. The tries of one operation share a `key`. With no answer, `status` is None."""

    client: str
    key: str
    kind: str
    lease_id: str | None
    request: dict | None
    sent: float
    ended: float = 0
    status: int | None = None
    answer: dict = field(default_factory=dict)
    node: str | None = None
    task_id: str | None = None

    @property
    def succeeded(self):
        return self.status in (200, 201)

    @property
    def unsure(self):
        """Whether it may or may not have been carried out, now or at any later time."""
        return self.status is None or self.status >= 500

    @property
    def acknowledged(self):
        """Whether its answer names an event of its own. A renewal of several leases may have found them all lost."""
        return self.succeeded and self.kind in WRITES and self.answer.get("items") != []


@dataclass
class Webhook:
    """`arrivals` has each message that reached the receiver: its `id`, `seq` and `kind`, and whether it was `taken`."""

    participant: str | None = None
    kinds: list[str] | None = None
    arrivals: list[dict] = field(default_factory=list)


@dataclass
class History:
    """The clients' side comes first. The rest is read when they have stopped.

    `followed` has the events that each follower saw, in its order. The first `furnished` events were written before
    any client began. `replay` is the complaint of `passdown verify --database`, if it had one. `silences` has the
    node, the start and the end of each partition between a node and the clients.
    """

    exchanges: list[Exchange] = field(default_factory=list)
    followed: dict[str, list[dict]] = field(default_factory=dict)
    furnished: int = 0
    log: list[dict] = field(default_factory=list)
    leaves: list[bytes] = field(default_factory=list)
    replay: str | None = None
    webhooks: dict[str, Webhook] = field(default_factory=dict)
    silences: list[tuple[str, float, float]] = field(default_factory=list)

    def acknowledged_through(self):
        return max((each.answer["seq"] for each in list(self.exchanges) if each.acknowledged), default=0)

    def operations(self):
        """Each operation's tries, in the order of their sending."""
        tries = {}
        for exchange in sorted(self.exchanges, key=lambda each: each.sent):
            tries.setdefault(exchange.key, []).append(exchange)
        return list(tries.values())
