"""Who may do what, and who may see what."""

from enum import Enum
from typing import Literal, TypeAlias, TypeVar

from msgspec import Struct

from passdown_domain.clock import Instant, Now
from passdown_domain.errors import Forbidden, Unauthenticated
from passdown_domain.events import Audience, Entry

T = TypeVar("T")

Role: TypeAlias = Literal["reader", "member", "auditor", "admin"]

# No participant's name holds a colon, so nobody can pass for these.
SERVER = "system:server"
OPERATOR = "system:operator"


class Right(Enum):
    READ = ("reader", "member", "auditor", "admin")
    WORK = ("member", "admin")
    AUDIT = ("auditor", "admin")
    ADMINISTER = ("admin",)


class Caller(Struct, frozen=True):
    """What one token stands for. `deadline` is in steady time. An agent has `owners`, the nearest first."""

    token_hash: str
    name: str
    role: Role | Literal["task"]
    deadline: Instant | None = None
    ended_seq: int | None = None
    owners: tuple[str, ...] = ()

    @property
    def principal(self) -> str:
        """Whose quotas it uses: its own, or for an agent those of the participant at the top."""
        return self.owners[-1] if self.owners else self.name

    def may(self, right: Right) -> bool:
        return self.role in right.value


def require(caller: Caller, right: Right) -> None:
    if not caller.may(right):
        raise Forbidden(f"This needs the role {' or '.join(right.value)}, and your token has the role {caller.role}.")


def require_known(found: T | None) -> T:
    if found is None:
        raise Unauthenticated("This server does not know the token. Ask an admin for one.")
    return found


def require_valid(caller: Caller | None, now: Now) -> Caller:
    caller = require_known(caller)
    if caller.ended_seq is not None:
        raise Unauthenticated("The token was rotated or revoked. Use the new one, or ask an admin.")
    if caller.deadline is not None and now.steady >= caller.deadline:
        raise Unauthenticated("The token's deadline has passed.")
    return caller


def may_see(caller: Caller, entry: Entry, withdrawn: bool) -> bool:
    """Whether the caller may see an event's content. Every path that shows content asks here.

    Nothing says whom the content of an event from a later release is for, so it is hidden from everyone.
    """
    kind = entry.kind
    if kind is None or kind.AUDIENCE is Audience.NOBODY:
        return False
    return caller.may(Right.AUDIT if withdrawn or kind.AUDIENCE is Audience.AUDITORS else Right.READ)
