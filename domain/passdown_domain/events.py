"""What an event is, and the exact bytes that the log keeps of it."""

from enum import Enum
from hashlib import sha256
from typing import Any, ClassVar, TypeAlias

import msgspec
from msgspec import Struct

from passdown_domain.clock import Instant, Now
from passdown_domain.errors import Conflict
from passdown_domain.proofs import merkle

SALT_BYTES = 32


class Audience(Enum):
    """Who may see an event's content. Its envelope and data are for every reader."""

    READERS = "readers"
    AUDITORS = "auditors"
    NOBODY = "nobody"


EventClass: TypeAlias = type["Event"]

EVENT_TYPES: dict[str, EventClass] = {}


class Event(Struct, frozen=True, kw_only=True):
    """Something that happened. A field named `content` is stored apart, salted, and shown to `AUDIENCE`."""

    TYPE: ClassVar[str]
    VERSION: ClassVar[int] = 1
    AUDIENCE: ClassVar[Audience] = Audience.READERS

    def __init_subclass__(cls) -> None:
        if "TYPE" in vars(cls):
            EVENT_TYPES[cls.TYPE] = cls

    @property
    def subjects(self) -> tuple[str, ...]:
        """What the event is about. The first stands in its envelope; a query finds it by any of them."""
        return ("workspace",)

    @property
    def subjects_at(self) -> int | None:
        """The `seq` of an earlier event that lists this one's further subjects, if this one leaves them out."""
        return None

    @classmethod
    def upcast(cls, version: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Bring stored fields to `VERSION`. A class that raises its version overrides this."""
        raise ValueError(f"this release cannot read version {version} of {cls.TYPE}")


class Stamp(Struct, frozen=True):
    """Where an event stands in the log, when it happened and who caused it."""

    seq: int
    now: Now
    actor: str


class Entry(Struct, frozen=True):
    """An event as it is stored."""

    seq: int
    at: Instant
    actor: str
    subject: str
    type: str
    version: int
    data: bytes
    salt: bytes | None = None
    content: bytes | None = None

    @property
    def kind(self) -> EventClass | None:
        """The event's class, or None if its type or version is from a later release."""
        kind = EVENT_TYPES.get(self.type)
        return kind if kind and self.version <= kind.VERSION else None

    def leaf(self, workspace: str) -> bytes:
        """The bytes that the Merkle tree covers. This encoding never changes.

        No field can hold a newline, so the lines are unambiguous.
        """
        digest = "" if self.salt is None or self.content is None else content_digest(self.salt, self.content)
        envelope = f"{self.seq}\n{self.at}\n{self.actor}\n{self.subject}\n{self.type}\n{self.version}"
        return f"passdown-leaf/1\n{workspace}\n{envelope}\n{digest}\n".encode() + self.data

    def leaf_hash(self, workspace: str) -> bytes:
        return merkle.leaf_hash(self.leaf(workspace))


class UnknownEvent(Conflict):
    """The log has an event that this release does not know."""

    code = "unreadable_event"


def decode(entry: Entry) -> Event:
    """The event that an entry holds, in its present version. Refuses one from a later release."""
    if entry.kind is None:
        raise UnknownEvent(
            f"Event {entry.seq} is version {entry.version} of {entry.type}, which needs a later release of Passdown."
        )
    return msgspec.convert(decode_fields(entry), entry.kind)


def decode_fields(entry: Entry) -> dict[str, Any]:
    """An entry's fields, upcast. This is the only place that decodes stored bytes.

    Those of an event from a later release are left as they were stored.
    """
    fields: dict[str, Any] = msgspec.json.decode(entry.data)
    if entry.content is not None:
        fields["content"] = msgspec.json.decode(entry.content)
    kind = entry.kind
    return kind.upcast(entry.version, fields) if kind and entry.version < kind.VERSION else fields


def content_digest(salt: bytes, content: bytes) -> str:
    return sha256(salt + content).hexdigest()


def encode(event: Event) -> tuple[bytes, bytes | None]:
    """The event's data and its content, each as compact JSON."""
    fields = msgspec.structs.asdict(event)
    content = fields.pop("content", None)
    return msgspec.json.encode(fields), None if content is None else msgspec.json.encode(content)
