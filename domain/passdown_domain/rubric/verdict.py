"""What a judge says of a draft, and the refusals that follow from it."""

from typing import Literal

from msgspec import Struct

from passdown_domain.errors import Invalid

Status = Literal["pass", "fail", "unchecked"]
Constraint = Literal["max_words", "citations", "commons"]


class Finding(Struct, frozen=True):
    """The decision on one rule. `fix` says what to write; beside a pass it is advice.

    `constraint` marks what was counted or looked up, which no other judge may overrule. `rule` is null for a
    constraint that no rule of the topic states.
    """

    rule: int | None
    status: Status
    message: str
    fix: str | None = None
    constraint: Constraint | None = None

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, (f"Rule {self.rule}:" if self.rule else "", self.message, self.fix)))


class Verdict(Struct, frozen=True, kw_only=True):
    """The outcome is `reject` exactly when a finding fails, even on a topic that only advises.

    `fallback` is set when the model judge failed and the default judge decided in its place, and says why.
    """

    outcome: Literal["accept", "reject"]
    words: int
    rules_sha256: str
    judge: str
    judge_version: str
    findings: tuple[Finding, ...]
    fallback: str | None = None


class RubricRejected(Invalid):
    """The draft does not meet its topic's rules. `verdict` says what to add."""

    code = "rubric_rejected"
    verdict: Verdict


class FixtureRepost(Invalid):
    """The draft is a calibration example."""

    code = "fixture_repost"
