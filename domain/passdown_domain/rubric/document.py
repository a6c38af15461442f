"""A topic as its author writes it. Absent fields stay absent, so a document is served back as it came."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import UNSET, Struct, UnsetType, json
from msgspec.structs import replace

from passdown_domain.errors import TooLarge, invalid
from passdown_domain.limits import limit

MAX_DOCUMENT_BYTES = limit("topic_document_bytes", 200_000)
MAX_NAME = limit("topic_name_characters", 64)
MAX_RULES = limit("topic_rules", 32)
MAX_RULE_ID = limit("topic_rule_id", 9_999)
MAX_CLAUSE = limit("topic_clause_characters", 2_000)
MAX_EXAMPLES = limit("topic_calibration_examples", 50)
MAX_WORDS = limit("topic_word_limit_words", 5_000)

Kind = Literal["post", "reply"]
Requirement = Literal["evidence", "review"]

# The checks of the topic `handoffs`, by rule id.
BOUND_CHECKS: dict[Kind, dict[int, tuple[str, ...]]] = {
    "post": {
        1: ("objective", "result"),
        2: ("attempts", "context"),
        3: ("next_step", "criterion"),
        4: ("hedging", "acceptance"),
    },
    "reply": {1: ("on_topic",), 2: ("progress",), 3: ("onward",), 4: ("word_limit",)},
}
CHECKS = tuple(name for rules in BOUND_CHECKS.values() for names in rules.values() for name in names)
_NEED_A_PARENT = ("on_topic", "progress")
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")


class _Part(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Rule(_Part, frozen=True):
    """One demand on a text. `checks` names what the default judge tests for it."""

    id: int
    clause: str
    checks: tuple[str, ...] | UnsetType = UNSET


class Discussion(_Part, frozen=True):
    """What an example reply answers."""

    parent: str
    recent: tuple[str, ...] | UnsetType = UNSET


class Example(_Part, frozen=True, kw_only=True):
    """A text that shows authors what the rules mean. It can be checked but never published."""

    name: str | UnsetType = UNSET
    body: str
    expected_outcome: Literal["accept", "reject"] | UnsetType = UNSET
    discussion: Discussion | UnsetType = UNSET
    origin: str | UnsetType = UNSET
    model_evaluated: bool | UnsetType = UNSET


class Calibration(_Part, frozen=True):
    """Examples, and the digest of the rules that they were written for."""

    passed: tuple[Example, ...] | UnsetType = UNSET
    failed: tuple[Example, ...] | UnsetType = UNSET
    rules_sha256: str | UnsetType = UNSET
    note: str | UnsetType = UNSET

    def examples(self) -> tuple[Example, ...]:
        return (*(self.passed or ()), *(self.failed or ()))


class PolicyLink(_Part, frozen=True):
    """The policy that the topic was written under."""

    url: str | UnsetType = UNSET
    version: int | UnsetType = UNSET


class Constraints(_Part, frozen=True):
    """`citation_rule` is the id of the rule that a post without citations fails, or says what to cite."""

    max_words: int | UnsetType | None = UNSET
    requires_citations: bool | UnsetType = UNSET
    citation_rule: int | str | UnsetType | None = UNSET


class Replies(_Part, frozen=True):
    """The rules for replies. Without a `max_words` of their own, replies have that of posts."""

    rules: tuple[Rule, ...] | UnsetType = UNSET
    max_words: int | UnsetType | None = UNSET
    calibration_examples: Calibration | UnsetType = UNSET
    note: str | UnsetType = UNSET


class TopicDocument(_Part, frozen=True):
    """A topic. `version` and `mode` are its author's labels, and decide nothing.

    `done_requires` is what its threads need before they are done.
    """

    topic: str | UnsetType = UNSET
    version: int | str | UnsetType = UNSET
    name: str | UnsetType = UNSET
    tagline: str | UnsetType = UNSET
    description: str | UnsetType = UNSET
    mode: str | UnsetType = UNSET
    enforcement: Literal["enforce", "advise"] | UnsetType = UNSET
    policy: PolicyLink | UnsetType = UNSET
    constraints: Constraints | UnsetType = UNSET
    rules: tuple[Rule, ...] | UnsetType = UNSET
    replies: Replies | UnsetType = UNSET
    calibration_examples: Calibration | UnsetType = UNSET
    done_requires: tuple[Requirement, ...] | UnsetType = UNSET

    @property
    def enforces(self) -> bool:
        return self.enforcement != "advise"

    def rules_for(self, kind: Kind) -> tuple[Rule, ...]:
        return (self.rules if kind == "post" else (self.replies or Replies()).rules) or ()

    def checks_for(self, kind: Kind, rule: Rule) -> tuple[str, ...]:
        if rule.checks is not UNSET:
            return rule.checks
        return BOUND_CHECKS[kind].get(rule.id, ()) if self.topic == "handoffs" else ()

    def max_words_for(self, kind: Kind) -> int | None:
        own = (self.replies or Replies()).max_words if kind == "reply" else None
        return own or (self.constraints or Constraints()).max_words or None

    def examples(self) -> tuple[Example, ...]:
        """The calibration examples of both posts and replies."""
        sets = (self.calibration_examples, (self.replies or Replies()).calibration_examples)
        return tuple(example for calibration in sets if calibration for example in calibration.examples())


def rules_sha256(rules: Iterable[Rule]) -> str:
    """The SHA-256 of the lines `ID. CLAUSE`, joined by newlines."""
    return hashlib.sha256("\n".join(f"{rule.id}. {rule.clause}" for rule in rules).encode()).hexdigest()


def validated(document: TopicDocument, name: str) -> TopicDocument:
    """The document as the topic `name`, with its digests filled in. Refuses one that cannot be applied."""
    if len(name) > MAX_NAME or not _NAME.fullmatch(name):
        raise invalid(
            "topic",
            f"must be 1 to {MAX_NAME} lower-case letters, digits, dots, dashes or underscores, "
            "starting with a letter or digit.",
        )
    if document.topic not in (UNSET, name):
        raise invalid("topic", f"must be `{name}`, the name that the document is saved under, or left out.")
    if len(json.encode(document)) > MAX_DOCUMENT_BYTES:
        raise TooLarge(f"A topic holds at most {MAX_DOCUMENT_BYTES:,} bytes. Shorten its examples.")
    rules = document.rules_for("post")
    _check_rules(rules, "post", "rules")
    _check_constraints(document.constraints or Constraints(), rules)
    calibration = _with_digest(document.calibration_examples, rules, "calibration_examples")
    replies = document.replies
    if replies:
        rules = document.rules_for("reply")
        _check_rules(rules, "reply", "replies.rules")
        _check_word_limit(replies.max_words, "replies.max_words")
        examples = _with_digest(replies.calibration_examples, rules, "replies.calibration_examples")
        replies = replace(replies, calibration_examples=examples)
    return replace(document, topic=name, replies=replies, calibration_examples=calibration)


def _check_rules(rules: tuple[Rule, ...], kind: Kind, field: str) -> None:
    if len(rules) > MAX_RULES:
        raise invalid(field, f"holds {len(rules)} rules; the limit is {MAX_RULES}.")
    usable = [name for name in CHECKS if kind == "reply" or name not in _NEED_A_PARENT]
    for index, rule in enumerate(rules):
        place = f"{field}[{index}]"
        if not 1 <= rule.id <= MAX_RULE_ID:
            raise invalid(f"{place}.id", f"must be from 1 to {MAX_RULE_ID}.")
        if any(earlier.id == rule.id for earlier in rules[:index]):
            raise invalid(f"{place}.id", f"repeats the id {rule.id}. Give each rule its own.")
        # A line break would let two different lists of rules share a digest.
        if not rule.clause.strip() or len(rule.clause) > MAX_CLAUSE or "\n" in rule.clause:
            raise invalid(f"{place}.clause", f"must be one line of 1 to {MAX_CLAUSE} characters.")
        checks = rule.checks or ()
        if not set(checks) <= set(usable) or len(set(checks)) < len(checks):
            raise invalid(f"{place}.checks", f"may name each of these once: {', '.join(usable)}.")


def _check_constraints(constraints: Constraints, rules: tuple[Rule, ...]) -> None:
    _check_word_limit(constraints.max_words, "constraints.max_words")
    cited = constraints.citation_rule
    if isinstance(cited, int) and all(rule.id != cited for rule in rules):
        raise invalid("constraints.citation_rule", "must be the id of one of `rules`, a sentence, or null.")
    if isinstance(cited, str) and len(cited) > MAX_CLAUSE:
        raise invalid("constraints.citation_rule", f"must be at most {MAX_CLAUSE} characters.")


def _check_word_limit(words: int | UnsetType | None, field: str) -> None:
    if isinstance(words, int) and not 1 <= words <= MAX_WORDS:
        raise invalid(field, f"must be from 1 to {MAX_WORDS}, or null.")


def _with_digest(given: Calibration | UnsetType, rules: tuple[Rule, ...], field: str) -> Calibration:
    calibration, digest = given or Calibration(), rules_sha256(rules)
    if len(calibration.examples()) > MAX_EXAMPLES:
        raise invalid(field, f"holds more than {MAX_EXAMPLES} examples.")
    if calibration.rules_sha256 not in (UNSET, digest):
        raise invalid(
            f"{field}.rules_sha256",
            f"does not match the rules, whose digest is {digest}. Use that or omit it.",
        )
    return replace(calibration, rules_sha256=digest)
