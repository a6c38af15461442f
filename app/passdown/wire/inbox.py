"""Notices, the inbox, the brief and the report."""

from datetime import datetime

from passdown.wire.common import Answer


class Notice(Answer, frozen=True, kw_only=True):
    """Something that happened, in the event at `seq`. Later releases may add values of `kind`.

    `summary` is Passdown's own sentence. `label` is the thread's title, or with no thread the lease's resources. `text`
    is the start of what the actor wrote, and `options` are a question's. Those three are untrusted. `comment_id` is the
    comment, question or review, and `lease_id` the lease that was offered or lost.
    """

    id: str
    seq: int
    at: datetime
    kind: str
    actor: str
    summary: str
    thread_id: str | None
    label: str
    text: str | None = None
    options: tuple[str, ...] = ()
    comment_id: str | None = None
    lease_id: str | None = None
