"""Signed notes with Ed25519 keys (c2sp.org/signed-note), and the checkpoints that they carry (tlog-checkpoint)."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from hashlib import sha256
from typing import Self, TypeAlias

from msgspec import Struct

from passdown_domain.errors import Malformed, invalid
from passdown_domain.limits import limit
from passdown_domain.proofs.leaves import damaged
from passdown_domain.proofs.merkle import Frontier
from passdown_domain.workspaces import Head

NOTE_MAX = limit("signed_note_max_characters", 2**17)

Sign: TypeAlias = Callable[[bytes], bytes]
SignatureCheck: TypeAlias = Callable[[bytes, bytes, bytes], bool]
"""Given a public key, a signature and a message, says whether they belong together."""

_ED25519 = b"\x01"
_KEY_BYTES, _KEY_ID_BYTES = 32, 4
_SIGNATURE = re.compile(r"— ([^\s+]+) ([A-Za-z0-9+/=]+)")
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_CHECKPOINT = re.compile(
    r"passdown/(ws_[0-9a-f]{1,64})/(hi_[0-9a-f]{1,64})\n([1-9][0-9]{0,17})\n([A-Za-z0-9+/]{43}=)\n(?:.+\n)*"
)


class Note(Struct, frozen=True):
    """A text that ends in a newline, and for each signer a name with a key id and a signature."""

    text: str
    signatures: tuple[tuple[str, bytes], ...]

    def __str__(self) -> str:
        return self.text + "\n" + "".join(f"— {name} {b64encode(raw).decode()}\n" for name, raw in self.signatures)

    @classmethod
    def signed(cls, text: str, name: str, public_key: bytes, sign: Sign) -> Self:
        return cls(text, ((name, _key_id(name, public_key) + sign(text.encode())),))

    @classmethod
    def parse(cls, note: str) -> Self:
        text, blank, rest = note.rpartition("\n\n")
        if len(note) <= NOTE_MAX and blank and rest.endswith("\n") and not _CONTROL.search(note):
            lines = [_SIGNATURE.fullmatch(line) for line in rest[:-1].split("\n")]
            signatures = tuple((line[1], raw) for line in lines if line and (raw := _from_base64(line[2])))
            if len(signatures) == len(lines):
                return cls(text + "\n", signatures)
        raise Malformed("The checkpoint is not a signed note: a text, a blank line, and lines of signatures.")

    def is_signed_by(self, name: str, public_key: bytes, check: SignatureCheck) -> bool:
        """The signatures of other keys, such as those of witnesses, are ignored."""
        signer = name, _key_id(name, public_key)
        own = {raw[_KEY_ID_BYTES:] for by, raw in self.signatures if (by, raw[:_KEY_ID_BYTES]) == signer}
        return bool(own) and all(check(public_key, signature, self.text.encode()) for signature in own)


class Checkpoint(Struct, frozen=True):
    """The size and the root of one history of one workspace's log."""

    workspace: str
    history: str
    size: int
    root: bytes

    @property
    def origin(self) -> str:
        """A log may never sign two checkpoints that disagree, so each history is a log of its own."""
        return f"passdown/{self.workspace}/{self.history}"

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _CHECKPOINT.fullmatch(text)
        if not found:
            raise Malformed("The checkpoint does not have the origin, size and root of a Passdown log.")
        return cls(found[1], found[2], int(found[3]), b64decode(found[4]))


def checkpoint_of(head: Head) -> Checkpoint:
    try:
        return Checkpoint(head.id, head.history, head.seq, Frontier.from_bytes(head.frontier).root())
    except (ValueError, TypeError):
        raise damaged("the log's recorded root is not readable.") from None


def verifier_key(name: str, public_key: bytes) -> str:
    """A public key as other tools for signed notes take it."""
    return f"{name}+{_key_id(name, public_key).hex()}+{b64encode(_ED25519 + public_key).decode()}"


def public_key_of(typed: str) -> bytes:
    """The public key in a verifier key."""
    typed = typed.strip()
    parts = typed.split("+", 2)
    public_key = _from_base64(parts[-1])[1:]
    if len(public_key) != _KEY_BYTES or not typed.isprintable() or verifier_key(parts[0], public_key) != typed:
        raise invalid("key", "is not a verifier key. Copy the whole line that `passdown proof key` prints.")
    return public_key


def _key_id(name: str, public_key: bytes) -> bytes:
    return sha256(name.encode() + b"\n" + _ED25519 + public_key).digest()[:_KEY_ID_BYTES]


def _from_base64(text: str) -> bytes:
    """Empty if the text is not base64."""
    try:
        return b64decode(text, validate=True)
    except ValueError:
        return b""
