"""Published artifacts, discovery and resuming."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from passdown.wire.common import Answer, Name, Request, Written
from passdown.wire.conversation import Conversation
from passdown.wire.evidence.observations import Citation
from passdown.wire.leases import Status
from passdown.wire.places import Place
from passdown_domain.artifacts.candidates import DEFAULT_CANDIDATES, MAX_CANDIDATES, Freshness
from passdown_domain.threads.state import ThreadState

HandoffKind: TypeAlias = Literal["thread", "artifact"]


class Published(Written, frozen=True, kw_only=True):
    """`created` is false if the caller had published these bytes already, at `seq`."""

    sha256: str
    created: bool


class DiscoveryQuery(Request, frozen=True, kw_only=True):
    """Any of the words in `q` may match. With none, the newest are listed."""

    q: Name = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_CANDIDATES)] = DEFAULT_CANDIDATES


class Candidate(Answer, frozen=True, kw_only=True):
    """`id` is a thread's, or the digest of an artifact that goes with no post and so has no `state`."""

    id: str
    kind: HandoffKind
    title: str
    state: ThreadState | None
    superseded_by: str | None
    holder: str | None
    topic: str | None
    author: str
    updated_at: datetime
    score: float
    match_reasons: list[str]
    freshness: Freshness


class Discovery(Answer, frozen=True, kw_only=True):
    """The choice is the user's, even of one candidate. `searched` says where it looked."""

    candidates: list[Candidate]
    selection_required: bool
    more: bool
    searched: str


class ResumeQuery(Request, frozen=True, kw_only=True):
    """`full` lifts the limit of 8,000 bytes."""

    full: bool = False


class Resumption(Answer, frozen=True, kw_only=True):
    """Where a handoff stands. Other people's words are in `conversation`, `title` to `proposed_next`, `source_text`
    and a status's note.

    `thread_id` to `status` describe the thread, which for an artifact is that of the last post to attach it.
    `omitted` says what was left out, and how to get it.
    """

    superseded_by: str | None
    warnings: list[str]
    untrusted: bool
    conversation: Conversation | None = None
    id: str
    kind: HandoffKind
    seq: int
    author: str
    at: datetime
    artifact: str | None
    thread_id: str | None
    state: ThreadState | None
    holder: str | None
    expires_at: datetime | None
    status: Status | None
    title: str | None
    objective: str | None
    progress: str | None
    blockers: str | None
    proposed_next: str | None
    proposed_by: str | None
    evidence: list[Citation]
    missing: list[str]
    next_actions: list[str]
    source_text: str | None
    omitted: list[str]
    notice: str
    plan: Place | None = None
