"""Giving each log a signing key, rotating it, and signing with it."""

import structlog
from msgspec import Struct

from passdown.server.eventstore.read_view import ReadView, all_heads, current_view
from passdown.server.eventstore.store import EventStore
from passdown.server.features.proofs.projection import signing_key
from passdown.signing import KeyFile
from passdown_domain.access import OPERATOR, SERVER
from passdown_domain.errors import Conflict, Malformed
from passdown_domain.proofs.keys import CannotSign, KeyAnnounced, SigningKey, rotate
from passdown_domain.proofs.notes import Note, checkpoint_of

_REMEDY = (
    "Copy the key file from the node that made it to the place that PASSDOWN_SIGNING_KEY_FILE names, "
    "or if the key is lost, run `passdown admin rotate-key --lost`."
)

log = structlog.get_logger()


class Rotation(Struct, frozen=True):
    """`unendorsed` names the workspaces whose old key was lost."""

    key_file: str
    public_key: bytes
    workspaces: list[str]
    unendorsed: list[str]


def install(store: EventStore, keys: KeyFile) -> list[str]:
    """Announce a key in each log that has none. Returns warnings where this node cannot sign, as it can still serve.

    A log that names a key never gets another here: a node that made its own would undo what the signature says.
    """
    try:
        return _install(store, keys)
    except (OSError, Malformed) as error:
        return [f"This node cannot sign checkpoints, because it cannot use its key file. {error}"]


def _install(store: EventStore, keys: KeyFile) -> list[str]:
    with store.database.writing(maintenance=True) as connection:
        named = {head: signing_key(current_view(store.database, connection, head.id)) for head in all_heads(connection)}
        for head in (head for head, key in named.items() if key is None):
            public_key = keys.newest() or keys.add()
            with store.locked(connection, head.id) as uow:
                uow.emit(SERVER, KeyAnnounced(public_key=public_key))
    lacking = {key.public_key: head.name for head, key in named.items() if key}
    return [
        f"This node cannot sign checkpoints of the workspace {name}: {keys.path} lacks its key. {_REMEDY}"
        for public_key, name in lacking.items()
        if not keys.signer(public_key)
    ]


def rotate_all(store: EventStore, keys: KeyFile, lost: bool) -> Rotation:
    """Give every log one new key, endorsed by its old one. The file is written first, so no log names a lost key."""
    with store.upgraded() as connection:
        heads = all_heads(connection)
        named = {head: signing_key(current_view(store.database, connection, head.id)) for head in heads}
        signers = {head: keys.signer(key.public_key) for head, key in named.items() if key}
        unendorsed = [head.name for head, sign in signers.items() if not sign]
        if unendorsed and not lost:
            raise Conflict(
                f"{keys.path} lacks the key of the workspace {unendorsed[0]}, which must endorse the new one. {_REMEDY}"
            )
        public_key = keys.add()
        for head in heads:
            with store.locked(connection, head.id) as uow:
                first = KeyAnnounced(public_key=public_key)
                uow.emit(OPERATOR, rotate(uow.head, public_key, signers[head]) if head in signers else first)
    return Rotation(str(keys.path), public_key, [head.name for head in heads], unendorsed)


def named_key(view: ReadView) -> SigningKey:
    key = signing_key(view)
    if key is None:
        raise CannotSign("The log names no signing key yet. `passdown serve` announces one when it starts.")
    return key


def signed_checkpoint(view: ReadView, keys: KeyFile) -> str:
    key, checkpoint = named_key(view), checkpoint_of(view.head)
    try:
        sign = keys.signer(key.public_key)
    except (OSError, Malformed) as error:
        log.error("the signing key file cannot be read", cause=str(error))
        raise CannotSign("This node cannot read its signing key file. Its own log says why.") from None
    if sign is None:
        raise CannotSign(f"This node lacks the private key that event {key.seq} names, so it does not sign. {_REMEDY}")
    return str(Note.signed(checkpoint.text, checkpoint.origin, key.public_key, sign))
