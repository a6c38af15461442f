"""Checking a whole log from its bytes, against its checkpoint and against what was verified before."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar, cast

from msgspec import Struct

from passdown_domain.errors import Conflict
from passdown_domain.events import EVENT_TYPES, Entry, Event, decode
from passdown_domain.proofs.keys import KeyAnnounced, KeyRotated, succession
from passdown_domain.proofs.leaves import Chain, Leaf, damaged
from passdown_domain.proofs.notes import Checkpoint, Note, SignatureCheck, verifier_key
from passdown_domain.proofs.restores import LogRestored
from passdown_domain.workspaces import ClockStepped, WorkspaceCreated

E = TypeVar("E", bound=Event)

# A root shows that something changed. This much of each leaf hash shows where, and is still far too long to forge.
FINGERPRINT_BYTES = 16


class RestoreNotAccepted(Conflict):
    """The log was restored from a backup since it was last verified."""

    code = "restore_not_accepted"
    restored_at: int
    events_lost: int


class KeyNotTrusted(Conflict):
    """Nothing that the verifier trusts vouches for the key, or there is no signature."""

    code = "key_not_trusted"


class Trust(Struct, frozen=True, kw_only=True):
    """What the user has said. `key` is a public key that came by another way than from the server."""

    key: bytes | None = None
    accept_restore: bool = False
    accept_key: bool = False
    forget: bool = False


class Verified(Struct, frozen=True, kw_only=True):
    """`digests_only` counts the contents that were not shown. `remembered_size` is null at the first verification.

    `events_behind` counts the remembered events that an earlier copy of the log lacks.
    """

    workspace: str
    history: str
    size: int
    root: bytes
    verifier_key: str | None
    signed: bool
    digests_only: int
    remembered_size: int | None
    events_behind: int
    restores: list[int]
    unendorsed_keys: list[int]


class Verifier:
    """Is given each leaf in order, then the checkpoint. `fingerprints` are those of the `remembered` leaves."""

    def __init__(
        self,
        workspace: str,
        check: SignatureCheck,
        remembered: Checkpoint | None = None,
        fingerprints: Iterator[bytes] | None = None,
    ) -> None:
        self._workspace, self._check, self._remembered = workspace, check, remembered
        self._chain, self._fingerprints = Chain(workspace), fingerprints or iter(())
        self._agreed = 0  # How many leaves are the remembered ones.
        self._suspect: int | None = None
        self._history = ""
        self._keys: list[bytes] = []  # The last key that nothing endorsed, and its endorsed successors.
        self._restores: list[int] = []
        self._unendorsed: list[int] = []
        self._digests_only = 0

    @property
    def is_behind(self) -> bool:
        """Whether the leaves so far are only the start of the remembered ones."""
        return self._remembered is not None and self._agreed == self._chain.frontier.size < self._remembered.size

    def add(self, raw: bytes, written_hash: bytes, salt: bytes | None, content: bytes | None) -> bytes:
        """Check the next leaf, and return its fingerprint."""
        leaf = self._chain.add(raw, written_hash, salt, content)
        self._digests_only += bool(leaf.digest) and content is None
        self._compare(leaf)
        if leaf.seq == 1:
            self._history = _event(leaf, WorkspaceCreated).history
        elif leaf.type == LogRestored.TYPE:
            self._history = _event(leaf, LogRestored).history
            self._restores.append(leaf.seq)
        elif leaf.type in (KeyAnnounced.TYPE, KeyRotated.TYPE):
            self._follow_key(leaf)
        return leaf.hash[:FINGERPRINT_BYTES]

    def finish(self, checkpoint: Checkpoint, note: Note | None, trust: Trust, may_be_older: bool = False) -> Verified:
        """A copy `may_be_older` than what is remembered. A live log that is shorter has lost events."""
        if self._suspect:
            raise _rewritten(self._suspect)
        self._chain.close(checkpoint.size, checkpoint.root)
        if (checkpoint.workspace, checkpoint.history) != (self._workspace, self._history):
            raise damaged("the checkpoint names another history than the events do.")
        if note and not (
            note.text.startswith(checkpoint.text)
            and self._keys
            and note.is_signed_by(checkpoint.origin, self._keys[-1], self._check)
        ):
            raise damaged("the checkpoint is not signed by the key that the log names.")
        if trust.key and not (note and trust.key in self._keys):
            raise KeyNotTrusted("The log is not signed by the given key, nor by one that it endorsed.")
        if self._remembered:
            self._require_continuity(self._remembered, trust, may_be_older)
        return Verified(
            workspace=self._workspace,
            history=self._history,
            size=checkpoint.size,
            root=checkpoint.root,
            verifier_key=verifier_key(checkpoint.origin, self._keys[-1]) if self._keys else None,
            signed=note is not None,
            digests_only=self._digests_only,
            remembered_size=self._remembered.size if self._remembered else None,
            events_behind=self._remembered.size - self._agreed if self._remembered and self.is_behind else 0,
            restores=self._restores,
            unendorsed_keys=self._unendorsed,
        )

    def _compare(self, leaf: Leaf) -> None:
        """The log may part from the remembered one only at a restore, which a step of the clock can precede."""
        if self._suspect and leaf.type != LogRestored.TYPE:
            raise _rewritten(self._suspect)
        self._suspect = None
        known = next(self._fingerprints, None) if self._agreed == leaf.seq - 1 else None
        if known == leaf.hash[:FINGERPRINT_BYTES]:
            self._agreed = leaf.seq
        elif known and leaf.type == ClockStepped.TYPE:
            self._suspect = leaf.seq
        elif known and leaf.type != LogRestored.TYPE:
            raise _rewritten(leaf.seq)

    def _follow_key(self, leaf: Leaf) -> None:
        public_key = _event(leaf, KeyAnnounced).public_key
        endorsement = _event(leaf, KeyRotated).endorsement if leaf.type == KeyRotated.TYPE else None
        if endorsement is None:
            # A restore to before the first key must not bring in another unnoticed.
            self._unendorsed += [leaf.seq] if self._keys or self._restores else []
            self._keys.clear()
        elif not (
            self._keys and self._check(self._keys[-1], endorsement, succession(self._workspace, leaf.seq, public_key))
        ):
            raise damaged(f"the key of event {leaf.seq} has an endorsement that the key before did not sign.", leaf.seq)
        self._keys.append(public_key)

    def _require_continuity(self, remembered: Checkpoint, trust: Trust, may_be_older: bool) -> None:
        size, lost = self._chain.frontier.size, remembered.size - self._agreed
        restored = next((seq for seq in self._restores if seq > self._agreed), None)
        if self.is_behind and not may_be_older:
            raise damaged(
                f"the log is cut short: it had {remembered.size} events when it was last verified, and has {size}. "
                f"Event {size + 1} is the first that is missing.",
                size + 1,
            )
        if restored and not trust.accept_restore:
            raise RestoreNotAccepted(
                f"The log was restored from a backup at event {restored}, which lost {lost:,} of the events that were "
                "verified before. If its operator confirms that, run `passdown verify --accept-restore`.",
                restored_at=restored,
                events_lost=lost,
            )
        if (unendorsed := next((seq for seq in self._unendorsed if seq > self._agreed), None)) and not trust.accept_key:
            raise KeyNotTrusted(
                f"Event {unendorsed} replaced the signing key without the old key's endorsement. "
                "If the log's operator confirms that the old key was lost, run `passdown verify --accept-key`."
            )


def _rewritten(seq: int) -> Conflict:
    return damaged(f"the log was rewritten: event {seq} is not the one that was verified before.", seq)


def _event(leaf: Leaf, kind: type[E]) -> E:
    """Only for kinds that have no content, since a leaf holds no more than its digest."""
    with suppress(ValueError, TypeError, RecursionError):
        if issubclass(EVENT_TYPES.get(leaf.type, Event), kind):
            return cast(E, decode(Entry(leaf.seq, 0, "", "", leaf.type, leaf.version, leaf.data)))
    raise damaged(f"event {leaf.seq} does not hold what its place and type require.", leaf.seq)
