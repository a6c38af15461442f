"""The topic for work that has not begun, and so has no result and no failed attempts to tell of."""

from msgspec.structs import replace

from passdown_domain.errors import invalid
from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.document import Replies, TopicDocument, validated
from passdown_domain.topics import Revision

NAME = "backlog"
# It stands in no log, so every workspace has it, until it defines a topic of that name as revision 1.
BUILT_IN = Revision(NAME, revision=0, seq=0)

_REPLIES = HANDOFFS.replies or Replies()

BACKLOG = validated(
    TopicDocument(
        version=1,
        name=NAME,
        tagline="Work that is planned and has not begun. A title is enough.",
        description="No rule applies to a post. A reply reports progress, and is judged as one to a handoff is.",
        mode=HANDOFFS.mode,
        policy=HANDOFFS.policy,
        rules=(),
        replies=replace(
            _REPLIES,
            rules=tuple(replace(rule, checks=HANDOFFS.checks_for("reply", rule)) for rule in _REPLIES.rules or ()),
        ),
    ),
    NAME,
)


def body_or_title(body: str | None, title: str | None) -> str:
    """The text of a post that may be no more than its title."""
    if body and body.strip():
        return body
    if not (title and title.strip()):
        raise invalid("title", "is needed. Say in a few words what is to be done.")
    return " ".join(title.split())
