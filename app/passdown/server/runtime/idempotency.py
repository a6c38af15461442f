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

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.runtime.answers import ANSWERS, StoredAnswer
from passdown.server.runtime.tokens import TOKENS
from passdown.wire.problems import from_problem, to_problem
from passdown_domain.access import Caller, Right, require, require_valid
from passdown_domain.clock import SECOND
from passdown_domain.errors import AnswerSealed, KeyReused, Refusal
from passdown_domain.idempotency import unquoted
from passdown_domain.limits import limit

T = TypeVar("T")

KEY_LIFE = limit("idempotency_key_life_seconds", 24 * 3600) * SECOND
_NONCE_BYTES = 12


@dataclass(slots=True)
class Write(Generic[T]):
    """What a feature wants written.

    `request` is all that tells it from another write: its name and arguments. `decide` runs under the lock,
    perhaps more than once, and returns an `answer`. `refresh` brings a replayed answer up to date. `formerly` is the
    `request` that an earlier release would have recorded, where that differs. An `urgent` write keeps a lease alive,
    and must be cheap.
    """

    request: tuple[Any, ...]
    decide: Callable[[UnitOfWork], T]
    answer: Any
    prefetch: Sequence[Ref] = ()
    refresh: Callable[[ReadView, T], T] | None = None
    holds_token: bool = False
    formerly: tuple[Any, ...] | None = None
    urgent: bool = False


def recorded(view: ReadView, caller: Caller, key: str | None) -> StoredAnswer | None:
    answers = view.get_many(ANSWERS, [own for _, own in answer_wanted(caller, key)])
    return next((answer for answer in answers if view.now.steady < answer.deadline), None)


def answer_wanted(caller: Caller, key: str | None) -> list[Ref]:
    """The rows that `recorded` reads. The first release kept a key with its quotes."""
    return [(ANSWERS, _own(caller, spelled)) for spelled in {unquoted(key), key}] if key else []


def _own(caller: Caller, key: str) -> str:
    """The key comes first, so that keys which start with the time stand together, whoever sent them."""
    return f"{key}\n{caller.name}"


def _fingerprint(request: object) -> str:
    return sha256(msgspec.json.encode(request, order="deterministic")).hexdigest()


@dataclass(slots=True)
class KeyedWrite(Generic[T]):
    write: Write[T]
    right: Right | None
    caller: Caller
    token: str
    key: str | None
    replayed: bool = False

    @property
    def prefetch(self) -> list[Ref]:
        return [(TOKENS, self.caller.token_hash), *answer_wanted(self.caller, self.key), *self.write.prefetch]

    def run(self, uow: UnitOfWork) -> T:
        self.replayed = False
        caller, answer = uow.get(TOKENS, self.caller.token_hash), recorded(uow, self.caller, self.key)
        # One who rotates their own token and loses the answer has only the old token to ask again with.
        if not (caller and answer and answer.sealed and caller.ended_seq == answer.seq):
            require_valid(caller, uow.now)
        if self.right:
            require(self.caller, self.right)
        if answer:
            return self._replay(uow, answer)
        before = uow.seq
        try:
            result = self.write.decide(uow)
        except Refusal as refusal:
            self._record(uow, before, to_problem(refusal), refused=True)
            raise
        self._record(uow, before, result, refused=False)
        return result

    def _record(self, uow: UnitOfWork, before: int, outcome: object, refused: bool) -> None:
        """A write that appended nothing leaves its key free, so a refused claim can be tried again under it."""
        if self.key and uow.seq > before:
            body, sealed = msgspec.json.encode(outcome), self.write.holds_token and not refused
            stored = self._seal(body) if sealed else body.decode()
            key, deadline = _own(self.caller, unquoted(self.key)), uow.now.steady + KEY_LIFE
            request = _fingerprint(self.write.request)
            uow.put(ANSWERS, StoredAnswer(key, request, uow.seq, deadline, stored, refused, sealed))

    def _replay(self, uow: UnitOfWork, answer: StoredAnswer) -> T:
        if answer.request_sha256 not in map(_fingerprint, (self.write.request, self.write.formerly)):
            raise KeyReused(
                "This Idempotency-Key was used for another request. Use a new key for each new request.",
                field="Idempotency-Key",
            )
        body = self._unseal(answer.body) if answer.sealed else answer.body.encode()
        self.replayed = True
        if answer.refused:
            raise from_problem(msgspec.json.decode(body))
        result: T = msgspec.json.decode(body, type=self.write.answer)
        return self.write.refresh(uow, result) if self.write.refresh else result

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
