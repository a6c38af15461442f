"""The kinds of id. An id is its kind's prefix, an underscore, and random hexadecimal digits."""

import re

from msgspec import Struct

DIGITS = 20


class IdKind(Struct, frozen=True):
    """`subject` is the word under which the log files events about such a thing, if it does."""

    prefix: str
    subject: str | None = None

    def starts(self, text: str) -> bool:
        """Whether the text is meant as such an id."""
        return text.startswith(f"{self.prefix}_")

    def matches(self, text: str) -> bool:
        """Whether the text is such an id, or the start of one."""
        return re.fullmatch(rf"{self.prefix}_[0-9a-f]+", text) is not None

    @property
    def pattern(self) -> str:
        """A regular expression for a whole id."""
        return rf"{self.prefix}_[0-9a-f]{{{DIGITS}}}"

    def found_in(self, text: str) -> list[str]:
        """The whole ids in a sentence or an address."""
        return re.findall(self.pattern, text)


THREAD = IdKind("th", "thread")
REPLY = IdKind("re")
COMMENT = IdKind("cm")
QUESTION = IdKind("qu")
SUBMISSION = IdKind("su")
COMMENTS = (COMMENT, QUESTION, SUBMISSION)
LEASE = IdKind("ls")
ARTIFACT = IdKind("ar", "artifact")
APPARATUS = IdKind("ap", "apparatus")
OBSERVATION = IdKind("ob", "observation")
TASK = IdKind("ta", "task")
# Those that people meet in answers and type again.
TYPED = (THREAD, REPLY, *COMMENTS, LEASE, ARTIFACT, APPARATUS, OBSERVATION, TASK)

WORKSPACE = IdKind("ws")
HISTORY = IdKind("hi")
VERSION = IdKind("cv")
TARGET = IdKind("tg")
EXPERIMENT = IdKind("ex")
FACT = IdKind("fa")
WEBHOOK = IdKind("wh", "webhook")
TEST_MESSAGE = IdKind("test")


def kind_of(text: str) -> IdKind | None:
    """The kind of a typed id, or of the start of one."""
    return next((kind for kind in TYPED if kind.matches(text)), None)


def is_comment(text: str) -> bool:
    """Whether the text is meant as the id of a comment of any kind."""
    return any(kind.starts(text) for kind in COMMENTS)
