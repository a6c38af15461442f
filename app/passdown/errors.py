"""What the client raises. Every refusal has a `code`, a `status` and a `detail` that says what to do."""

from passdown.client.operations import Unreachable
from passdown_domain.conversation.requirements import EvidenceRequired, ReviewRequired
from passdown_domain.conversation.review import NotInReview, StaleSubmission
from passdown_domain.conversation.rules import AlreadyAnswered, QuestionWithdrawn
from passdown_domain.errors import (
    Conflict,
    Forbidden,
    HistoryChanged,
    Invalid,
    NotFound,
    PassdownError,
    Refusal,
    TooLarge,
    TooManyRequests,
    Unauthenticated,
    Unavailable,
)
from passdown_domain.evidence.apparatus import TaskOpen
from passdown_domain.evidence.tasks import TaskEnded
from passdown_domain.evidence.tools import InvalidCall
from passdown_domain.identity.agents import AgentsOff, TooManyAgents
from passdown_domain.identity.names import NameTaken
from passdown_domain.leases.rules import LeaseHeld, LeaseLost
from passdown_domain.planning.graph import Cycle, PlanTooLarge
from passdown_domain.planning.readiness import UnfinishedWork
from passdown_domain.planning.rules import SourceExists
from passdown_domain.proofs.keys import CannotSign
from passdown_domain.rubric.verdict import FixtureRepost, RubricRejected
from passdown_domain.secrets.scan import SecretDetected
from passdown_domain.threads.rules import WrongState

__all__ = [
    "AgentsOff",
    "AlreadyAnswered",
    "CannotSign",
    "Conflict",
    "Cycle",
    "EvidenceRequired",
    "FixtureRepost",
    "Forbidden",
    "HistoryChanged",
    "Invalid",
    "InvalidCall",
    "LeaseHeld",
    "LeaseLost",
    "NameTaken",
    "NotFound",
    "NotInReview",
    "PassdownError",
    "PlanTooLarge",
    "QuestionWithdrawn",
    "Refusal",
    "ReviewRequired",
    "RubricRejected",
    "SecretDetected",
    "SourceExists",
    "StaleSubmission",
    "TaskEnded",
    "TaskOpen",
    "TooLarge",
    "TooManyAgents",
    "TooManyRequests",
    "Unauthenticated",
    "Unavailable",
    "UnfinishedWork",
    "Unreachable",
    "WrongState",
]
