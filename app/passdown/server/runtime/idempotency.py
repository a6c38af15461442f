"""A write as the writer runs it: the token is checked again, and a known key gets its first answer."""

import hmac
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Generic, TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.identity.projection import TOKENS
from passdown.server.runtime.answers import ANSWERS, Answer
from passdown.wire.problems import from_problem, to_problem
from passdown_domain.access import Caller, Right, require, require_valid
from passdown_domain.clock import SECOND
from passdown_domain.errors import AnswerSealed, KeyReused, Refusal
from passdown_domain.limits import limit

T = TypeVar("T")

KEY_LIFE = limit("idempotency_key_life_seconds", 24 * 3600) * SECOND
_NONCE_BYTES = 12


@dataclass(slots=True)
class Write(Generic[T]):
    """What a feature wants written.

    `request` is all that tells it from another write: its name and arguments. `decide` runs under the lock,
    perhaps more than once, and returns an `answer`. `refresh` brings a replayed answer up to date.
    """

    request: tuple[Any, ...]
    decide: Callable[[Ledger], T]
    answer: Any
    wants: Sequence[Ref] = ()
    refresh: Callable[[Snapshot, T], T] | None = None
    holds_token: bool = False


def recorded(snapshot: Snapshot, caller: Caller, key: str | None) -> Answer | None:
    answer = snapshot.get(ANSWERS, _own(caller, key)) if key else None
    return answer if answer and snapshot.now.steady < answer.deadline else None


def answer_wanted(caller: Caller, key: str | None) -> list[Ref]:
    """The row that `recorded` reads."""
    return [(ANSWERS, _own(caller, key))] if key else []


def _own(caller: Caller, key: str) -> str:
    """The key comes first, so that keys which start with the time stand together, whoever sent them."""
    return f"{key}\n{caller.name}"


@dataclass(slots=True)
class KeyedWrite(Generic[T]):
    write: Write[T]
    right: Right | None
    caller: Caller
    token: str
    key: str | None
    replayed: bool = False

    @property
    def wants(self) -> list[Ref]:
        return [(TOKENS, self.caller.token_hash), *answer_wanted(self.caller, self.key), *self.write.wants]

    def run(self, ledger: Ledger) -> T:
        self.replayed = False
        caller, answer = ledger.get(TOKENS, self.caller.token_hash), recorded(ledger, self.caller, self.key)
        # One who rotates their own token and loses the answer has only the old token to ask again with.
        if not (caller and answer and answer.sealed and caller.ended_seq == answer.seq):
            require_valid(caller, ledger.now)
        if self.right:
            require(self.caller, self.right)
        if answer:
            return self._replay(ledger, answer)
        before = ledger.seq
        try:
            result = self.write.decide(ledger)
        except Refusal as refusal:
            self._record(ledger, before, to_problem(refusal), refused=True)
            raise
        self._record(ledger, before, result, refused=False)
        return result

    def _record(self, ledger: Ledger, before: int, outcome: object, refused: bool) -> None:
        """A write that appended nothing leaves its key free, so a refused claim can be tried again under it."""
        if self.key and ledger.seq > before:
            body, sealed = msgspec.json.encode(outcome), self.write.holds_token and not refused
            stored = self._seal(body) if sealed else body.decode()
            key, deadline = _own(self.caller, self.key), ledger.now.steady + KEY_LIFE
            ledger.put(ANSWERS, Answer(key, self._fingerprint(), ledger.seq, deadline, stored, refused, sealed))

    def _replay(self, ledger: Ledger, answer: Answer) -> T:
        if answer.request_sha256 != self._fingerprint():
            raise KeyReused(
                "This Idempotency-Key was used for another request. Use a new key for each new request.",
                field="Idempotency-Key",
            )
        body = self._unseal(answer.body) if answer.sealed else answer.body.encode()
        self.replayed = True
        if answer.refused:
            raise from_problem(msgspec.json.decode(body))
        result: T = msgspec.json.decode(body, type=self.write.answer)
        return self.write.refresh(ledger, result) if self.write.refresh else result

    def _fingerprint(self) -> str:
        return sha256(msgspec.json.encode(self.write.request, order="deterministic")).hexdigest()

    def _cipher(self) -> AESGCM:
        return AESGCM(hmac.digest(self.token.encode(), b"passdown sealed answer", "sha256"))

    def _seal(self, body: bytes) -> str:
        nonce = os.urandom(_NONCE_BYTES)
        return (nonce + self._cipher().encrypt(nonce, body, None)).hex()

    def _unseal(self, stored: str) -> bytes:
        sealed = bytes.fromhex(stored)
        try:
            return self._cipher().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        except InvalidTag:
            raise AnswerSealed(
                "This request was carried out, but its answer holds a token and only the token that sent it can "
                "read that. Rotate the token that it made."
            ) from None
