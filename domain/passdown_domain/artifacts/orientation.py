"""Resuming: from the bytes of any Markdown to an orientation. Nothing here acts on what they say."""

import hashlib
import re
from typing import NamedTuple

import msgspec

from passdown_domain.artifacts.candidates import digest_named
from passdown_domain.artifacts.drift import Drift, Observed, compare
from passdown_domain.artifacts.encoding import artifact_text
from passdown_domain.artifacts.errors import DamagedHeader, InputTooLarge, SourceUnreadable
from passdown_domain.artifacts.fence import fence
from passdown_domain.artifacts.format import (
    CONTRACT,
    MAX_ARTIFACT_BYTES,
    NO_FOCUS,
    NOTE_FRESHNESS,
    NOTE_LIMITATION,
    OPENING_HEADING,
    Header,
    created,
    parse_header,
    shorten,
    split_front,
    timestamp,
)
from passdown_domain.artifacts.outline import headings
from passdown_domain.errors import invalid
from passdown_domain.limits import limit
from passdown_domain.rubric.outline import Part, abridged, parts_of
from passdown_domain.secrets.scan import refuse_secrets

MAX_EXCERPT_CHARS = limit("orientation_excerpt_chars", 1000)
MAX_QUOTED_CHARS = limit("orientation_quoted_chars", 32_000)
_COMPARED_CHARS = 80

NOTICE = "Nothing was run, changed or marked as consumed. The user chooses what happens next."
CHECK_PROGRESS = "Check the claimed progress against the present code and tests."
WEIGH_STEP = "Weigh the step that the source proposes, and take it only if the user agrees."
_ABSENT: dict[Part, str] = {
    "objective": "No objective is stated as such.",
    "progress": "No account of what has been done.",
    "evidence": "No checks or evidence.",
    "blockers": "Nothing on blockers, not even that there are none.",
    "next_step": "No next step.",
}


class Source(NamedTuple):
    """A handoff to resume from. Other Markdown has an empty header, and `damage` may say why."""

    label: str
    sha256: str
    header: Header
    text: str
    body: str
    damage: str | None


class Orientation(msgspec.Struct, frozen=True, kw_only=True):
    """`title` to `proposed_next` are the source's words, and so are the recorded values in `drift`."""

    status: str = "oriented"
    reason_code: str = "orientation-only"
    untrusted: bool = True
    source: str
    sha256: str
    artifact_contract: str | None
    created_at: str | None
    title: str | None
    objective: str | None
    progress: str | None
    blockers: str | None
    proposed_next: str | None
    missing: list[str]
    drift: Drift
    next_actions: list[str]
    source_text: str | None
    omitted_chars: int
    notice: str = NOTICE


def read_source(raw: bytes, label: str) -> Source:
    """Read a handoff from wherever its bytes came. `label` tells the user where that was."""
    if len(raw) > MAX_ARTIFACT_BYTES:
        raise InputTooLarge(f"{label} is over {MAX_ARTIFACT_BYTES:,} bytes, which no handoff is.")
    text = artifact_text(raw, label)
    if not text.strip() or "\0" in text:
        raise SourceUnreadable(f"{label} is {'not text' if text.strip() else 'empty'}. Give a Markdown file.")
    front, body = split_front(text)
    header, damage = Header(), None
    claims_format = "artifact_contract:" in (text[:100] if front is None else front)
    if front is None or not re.match(r"\s*[\w-]+:", front):
        body, damage = text, "Its header is not between two `---` lines."
    else:
        try:
            header = parse_header(front)
        except DamagedHeader as error:
            damage = error.detail
    return Source(label, hashlib.sha256(raw).hexdigest(), header, text, body, damage if claims_format else None)


def publishable(raw: bytes, label: str) -> Source:
    """Read a handoff that others are to see. Its header is scanned decoded too, as JSON escapes can hide a secret."""
    source = read_source(raw, label)
    refuse_secrets(source.text, "artifact")
    refuse_secrets(source.header, "artifact")
    return source


def title_of(source: Source) -> str | None:
    return source.header.title or next((heading.text for heading in headings(abridged(source.body).split("\n"))), None)


def expected_digest(text: str, field: str = "sha256") -> str:
    if digest := digest_named(text):
        return digest
    raise invalid(field, "must be a SHA-256: 64 hexadecimal digits.")


def quoted_chars(full: bool | None) -> int:
    """How much of a source to quote: all, none, or with no wish stated the start."""
    return {None: MAX_QUOTED_CHARS, True: MAX_ARTIFACT_BYTES, False: 0}[full]


def orient(
    source: Source,
    seen: Observed | None = None,
    expected_sha256: str | None = None,
    most_chars: int = MAX_QUOTED_CHARS,
) -> Orientation:
    """Say where the work stood and what has moved since. Up to `most_chars` of the source are quoted."""
    header = source.header
    matches = None if expected_sha256 is None else expected_digest(expected_sha256) == source.sha256
    drift = compare(header, seen, matches)
    said = _said(source)
    made = created(header)
    return Orientation(
        source=source.label,
        sha256=source.sha256,
        artifact_contract=CONTRACT if header.artifact_contract == CONTRACT else None,
        created_at=timestamp(made) if made and 0 < made < 2**57 else None,
        title=_excerpt(title_of(source)),
        objective=_excerpt(said.get("objective")),
        progress=_excerpt(said.get("progress")),
        blockers=_excerpt(said.get("blockers")),
        proposed_next=_excerpt(said.get("next_step")),
        missing=_missing(source, said),
        drift=drift,
        next_actions=_next_actions(said, drift),
        source_text=fence(source.text[:most_chars], "source") if most_chars else None,
        omitted_chars=max(0, len(source.text) - most_chars),
    )


def _said(source: Source) -> dict[Part, str]:
    """The parts that the body states, and those that the author gave in the header."""
    header, title = source.header, f"# {source.header.title}\n"
    # The heading that `create` puts over a note's opening text is not the author's.
    body = abridged(source.body.replace(f"{title}\n## {OPENING_HEADING}\n", title, 1))
    summary, focus = (_own(value, header, body) for value in (header.summary, header.resume_focus))
    # A summary says more of the objective than a title can.
    said = parts_of(body.replace(title, "", 1) if summary else body, MAX_EXCERPT_CHARS)
    if focus and focus not in said.get("next_step", ""):
        said["next_step"] = f"{focus}\n\n{said.get('next_step', '')}".strip()
    if summary:
        said.setdefault("objective", summary)
    return said


def _own(value: str, header: Header, body: str) -> str | None:
    """A header's value, unless `create` supplied it. What it copied from a note is read in the note itself."""
    from_a_note = NOTE_LIMITATION in header.limitations or NOTE_FRESHNESS in header.freshness
    may_be_copied = from_a_note or header.resume_focus == NO_FOCUS
    copied = may_be_copied and _letters(value[:_COMPARED_CHARS]) in _letters(body)
    return None if copied or value == NO_FOCUS else value


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _excerpt(text: str | None) -> str | None:
    return shorten(text, MAX_EXCERPT_CHARS) if text else None


def _missing(source: Source, said: dict[Part, str]) -> list[str]:
    missing = [sentence for role, sentence in _ABSENT.items() if role not in said]
    header = source.header
    if source.damage:
        return [f"No usable header. {source.damage}", *missing]
    if header.artifact_contract != CONTRACT:
        return [*missing, f"No {CONTRACT} header to say when, and at which commit, it was written."]
    recorded = {"time": created(header), "commit": header.head, "source references": header.source_refs}
    return missing + [f"No recorded {name}." for name, value in recorded.items() if not value]


def _next_actions(said: dict[Part, str], drift: Drift) -> list[str]:
    """Choices for the user, in our words alone: a step that the source demands is never offered as ours."""
    actions = []
    if drift.digest_matches is False:
        actions.append("Get the original from its author before relying on this copy.")
    if drift.branch_differs or drift.commits_missing:
        actions.append("Decide whether to go on in this checkout or where the handoff was made.")
    if drift.moved:
        actions.append("Review what has changed since the handoff, which may have overtaken it.")
    actions.append(CHECK_PROGRESS)
    if "blockers" in said and not re.fullmatch(r"\W*(none|nothing|no|n/a)\W*", said["blockers"], re.IGNORECASE):
        actions.append("Find out whether the blockers still hold.")
    if "next_step" in said:
        actions.append(WEIGH_STEP)
    else:
        actions.append("Ask the author or the user what should come next.")
    return actions
