"""The client's main results, for annotations."""

from passdown.client.holding import HeldLease
from passdown.wire.artifacts import Discovery, Resumption
from passdown.wire.audit.events import Event
from passdown.wire.audit.holders import Holding
from passdown.wire.common import Page
from passdown.wire.conversation import Comment, Question
from passdown.wire.evidence.observations import Observation
from passdown.wire.evidence.tasks import OpenedTask, Scorecard
from passdown.wire.evidence.tools import Provenance
from passdown.wire.inbox import Brief, Notice, Report
from passdown.wire.leases import Lease
from passdown.wire.threads import Posted, Thread, ThreadSummary
from passdown_domain.rubric.fields import Fields
from passdown_domain.rubric.verdict import Verdict

__all__ = [
    "Brief",
    "Comment",
    "Discovery",
    "Event",
    "Fields",
    "HeldLease",
    "Holding",
    "Lease",
    "Notice",
    "Observation",
    "OpenedTask",
    "Page",
    "Posted",
    "Provenance",
    "Question",
    "Report",
    "Resumption",
    "Scorecard",
    "Thread",
    "ThreadSummary",
    "Verdict",
]
