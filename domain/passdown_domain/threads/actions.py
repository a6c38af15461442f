"""What a participant may do to a thread now. The rules themselves are asked, so this cannot disagree with them."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from passdown_domain.access import Caller, Right, require
from passdown_domain.clock import Now
from passdown_domain.conversation.review import decidable
from passdown_domain.conversation.rules import require_askable
from passdown_domain.errors import Refusal
from passdown_domain.leases import rules as lease_rules
from passdown_domain.leases.state import Lease
from passdown_domain.threads import rules
from passdown_domain.threads.state import Thread

Action: TypeAlias = Literal[
    "reply",
    "comment",
    "ask",
    "answer",
    "plan",
    "review",
    "withdraw",
    "claim",
    "supersede",
    "close",
    "reopen",
    "status",
    "submit",
    "renew",
    "release",
    "offer",
    "accept",
    "decline",
    "revoke",
]

_ALWAYS: tuple[Action, ...] = ("reply", "comment", "answer", "withdraw")


def allowed_actions(thread: Thread, lease: Lease | None, by: Caller, now: Now) -> frozenset[Action]:
    """`lease` is the valid lease on the thread. An allowed action can still be refused for what is sent with it.

    `answer` goes for any open question, and `withdraw` for the texts that `right_to_withdraw` allows.
    """
    if not by.may(Right.WORK):
        return frozenset()
    checks: dict[Action, Callable[[], object]] = {
        "ask": lambda: require_askable(thread),
        "plan": lambda: rules.require_current(thread),
        "review": lambda: decidable(thread, by.name),
        "claim": lambda: _require_free(thread, lease, now),
        "supersede": lambda: rules.supersede(thread, lease, by, "", now),
        "close": lambda: rules.close(thread, lease, by, "abandoned", None, now),
        "reopen": lambda: rules.reopen(thread, lease, by, None, now),
    }
    if lease:
        as_holder: tuple[Action, ...] = ("status", "renew", "release", "offer")
        as_recipient: tuple[Action, ...] = ("accept", "decline")
        checks |= dict.fromkeys(as_holder, lambda: lease_rules.require_held(lease, by.name, now))
        checks |= dict.fromkeys(as_recipient, lambda: lease_rules.require_offer(lease, by.name, now))
        checks["submit"] = lambda: _require_submittable(thread, lease, by, now)
        checks["revoke"] = lambda: require(by, lease_rules.RIGHT_TO_REVOKE)
    return frozenset([*_ALWAYS, *(action for action, check in checks.items() if _passes(check))])


def _require_free(thread: Thread, lease: Lease | None, now: Now) -> None:
    rules.require_claimable(thread)
    rules.require_unheld(thread, lease, now)


def _require_submittable(thread: Thread, lease: Lease, by: Caller, now: Now) -> None:
    lease_rules.require_held(lease, by.name, now)
    rules.require_current(thread)


def _passes(check: Callable[[], object]) -> bool:
    try:
        check()
    except Refusal:
        return False
    return True
