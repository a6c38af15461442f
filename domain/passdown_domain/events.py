"""What an event is, and the exact bytes that the log keeps of it."""

from enum import Enum
from hashlib import sha256
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from passdown_domain.clock import Instant, Now
from passdown_domain.proofs import merkle

SALT_BYTES = 32


class Audience(Enum):
    """Who may see an event's content. Its envelope and data are for every reader."""

    READERS = "readers"
    AUDITORS = "auditors"
    NOBODY = "nobody"


EVENT_TYPES: dict[str, type["Event"]] = {}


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

    def event(self) -> Event:
        kind = EVENT_TYPES[self.type]
        if self.content is None and self.version == kind.VERSION:
            return msgspec.json.decode(self.data, type=kind)
        fields = msgspec.json.decode(self.data)
        if self.content is not None:
            fields["content"] = msgspec.json.decode(self.content)
        if self.version != kind.VERSION:
            fields = kind.upcast(self.version, fields)
        return msgspec.convert(fields, kind)

    def leaf(self, workspace: str) -> bytes:
        """The bytes that the Merkle tree covers. This encoding never changes.

        No field can hold a newline, so the lines are unambiguous.
        """
        digest = "" if self.salt is None or self.content is None else content_digest(self.salt, self.content)
        envelope = f"{self.seq}\n{self.at}\n{self.actor}\n{self.subject}\n{self.type}\n{self.version}"
        return f"passdown-leaf/1\n{workspace}\n{envelope}\n{digest}\n".encode() + self.data

    def leaf_hash(self, workspace: str) -> bytes:
        return merkle.leaf_hash(self.leaf(workspace))


def content_digest(salt: bytes, content: bytes) -> str:
    return sha256(salt + content).hexdigest()


def split(event: Event) -> tuple[bytes, bytes | None]:
    """The event's data and its content, each as compact JSON."""
    fields = msgspec.structs.asdict(event)
    content = fields.pop("content", None)
    return msgspec.json.encode(fields), None if content is None else msgspec.json.encode(content)
