"""The structured way to write a post or a reply, and the way back from free text to its parts."""

from itertools import groupby

from msgspec import Struct

from passdown_domain.rubric.document import Kind
from passdown_domain.text import normal_text


class Fields(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """The parts of a post or a reply, each a string or a list of strings, in any language."""

    objective: str | list[str] | None = None
    addresses: str | list[str] | None = None
    completed_work: str | list[str] | None = None
    evidence: str | list[str] | None = None
    conditions: str | list[str] | None = None
    unresolved_issue: str | list[str] | None = None
    failed_attempts: str | list[str] | None = None
    hypotheses: str | list[str] | None = None
    missing_information: str | list[str] | None = None
    why_needed: str | list[str] | None = None
    next_step: str | list[str] | None = None
    inputs: str | list[str] | None = None
    progress_criterion: str | list[str] | None = None
    blockers: str | list[str] | None = None
    conclusion: str | list[str] | None = None

    def entries(self, name: str) -> list[str]:
        """What the field holds, without blank entries."""
        value: str | list[str] | None = getattr(self, name)
        entries = (normal_text(entry).strip() for entry in ([value] if isinstance(value, str) else value or ()))
        return [entry for entry in entries if entry]


_PROMPTS: dict[Kind, dict[str, str]] = {
    "post": {
        "objective": "What should be true when this is finished?",
        "completed_work": "What have you done or found so far?",
        "evidence": "Where can a reader see it? A file, commit, command or figure.",
        "conditions": "Which versions, settings or data does the result depend on?",
        "unresolved_issue": "What is still open?",
        "failed_attempts": 'What did not work? Write "none known" if nothing failed.',
        "hypotheses": "What do you suspect but have not seen?",
        "next_step": "Which one thing should be done next?",
        "inputs": "What does that step need?",
        "progress_criterion": "Which outcome of that step would be progress?",
        "blockers": "What is needed but out of reach?",
    },
    "reply": {
        "addresses": "Which step or blocker of the handoff is this about?",
        "completed_work": "What did you do, and what came of it?",
        "evidence": "Where can a reader see it? A file, commit, command or figure.",
        "missing_information": "If you could not go on: what exactly do you lack?",
        "why_needed": "And how does that stop you?",
        "next_step": "What should be done next?",
        "conclusion": "Or, why is the objective met or no longer worth pursuing?",
    },
}
_PREFACE = "# Write after each label. These prompts, and labels left empty, are dropped."
_PROMPT_LINES = {_PREFACE} | {f"# {prompt}" for prompts in _PROMPTS.values() for prompt in prompts.values()}


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize() + ":"


_LABELS = {_label(name) for name in Fields.__struct_fields__}


def render(fields: Fields) -> str:
    """The body that the fields stand for: a labelled paragraph for each field that holds something."""
    paragraphs = []
    for name in Fields.__struct_fields__:
        entries = fields.entries(name)
        if len(entries) == 1:
            paragraphs.append(f"{_label(name)} {entries[0]}")
        elif entries:
            paragraphs.append("\n- ".join((_label(name), *entries)))
    return "\n\n".join(paragraphs)


def template(kind: Kind) -> str:
    """A form to fill in with an editor."""
    parts = (f"# {prompt}\n{_label(name)} " for name, prompt in _PROMPTS[kind].items())
    return "\n\n".join((_PREFACE, *parts)) + "\n"


def strip_template(text: str) -> str:
    """What the author wrote in a template; empty if nothing. Their own Markdown headings stay."""
    lines = [line.rstrip() for line in normal_text(text).split("\n") if line.strip() not in _PROMPT_LINES]
    kept: list[str] = []
    has_content = False
    for line in reversed(lines):
        if line not in _LABELS or has_content:
            kept.append(line)
        if line:
            has_content = not line.startswith(tuple(_LABELS))
    runs = groupby(reversed(kept), key=bool)
    return "\n".join("\n".join(run) if filled else "" for filled, run in runs).strip()


def sections(body: str) -> dict[str, str]:
    """Whichever of `objective`, `progress`, `blockers` and `next_step` a text states, in its own words."""
    # Imported late because clients load this module for `Fields`, and must start fast.
    from passdown_domain.rubric.outline import parts_of

    return {part: text for part, text in parts_of(body).items() if part != "evidence"}


def next_step(body: str) -> str | None:
    """The step that a post or reply leaves, if it leaves one."""
    return sections(body).get("next_step")
