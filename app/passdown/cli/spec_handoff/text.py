"""The results of `spec-handoff` as text. Whatever comes from a file stands inside a fence."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from passdown.local.create import Receipt
from passdown.local.discover import Discovery
from passdown_domain.artifacts.candidates import MAX_CANDIDATES
from passdown_domain.artifacts.discovery import Candidate
from passdown_domain.artifacts.drift import Drift, counted
from passdown_domain.artifacts.fence import fence
from passdown_domain.artifacts.orientation import Orientation
from passdown_domain.text import one_line

if TYPE_CHECKING:
    from passdown.wire.artifacts import Resumption

_WIDTH = 200


def receipt_text(receipt: Receipt) -> str:
    lines = [f"Wrote {receipt.artifact_path}", f"SHA-256 {receipt.sha256}", *bullets(receipt.warnings)]
    return "\n".join([*lines, "", "To pick the work up:", receipt.resume_command])


def discovery_text(found: Discovery) -> str:
    where = one_line(str(Path(found.target_repo, found.searched_root)))
    where += f" and {counted(len(found.other_roots), 'other worktree')}" if found.other_roots else ""
    if not found.candidates:
        blocks = [_nothing_found(found, where)]
    else:
        listed = [_candidate(number, each, found) for number, each in enumerate(found.candidates, 1)]
        blocks = [
            f"{counted(len(listed), 'candidate')} of {counted(found.files_searched, 'handoff')} in {where}",
            fence("\n\n".join(listed), "metadata"),
        ]
    if found.damaged:
        lines = [one_line(f"{Path(each.artifact_path).name}: {each.problem}") for each in found.damaged]
        if unlisted := found.damaged_count - len(lines):
            lines.append(f"and {unlisted:,} more")
        blocks.append(f"Skipped {counted(found.damaged_count, 'damaged file')}:\n" + fence("\n".join(lines), "names"))
    if found.more:
        blocks.append(f"There are more. Add keywords, or list up to {MAX_CANDIDATES} with --limit.")
    if found.candidates:
        blocks.append("Which one do you want? No body has been read. Choose with: spec-handoff resume PATH")
    return "\n\n".join(blocks)


def excerpts_text(found: "Orientation | Resumption") -> str:
    parts = {
        "Title": found.title,
        "Objective": found.objective,
        "Progress": found.progress,
        "Blockers": found.blockers,
        "Proposed next step": found.proposed_next,
    }
    said = "\n\n".join(_labelled(label, text or "(not stated)") for label, text in parts.items())
    return "What it says\n" + fence(said, "excerpts")


def orientation_text(found: Orientation) -> str:
    written = f"\nWritten {found.created_at}" if found.created_at else ""
    blocks = [
        f"Handoff {one_line(found.source)}\nSHA-256 {found.sha256}{written}",
        _drift(found.drift),
        excerpts_text(found),
        "\n".join(["Missing from the source", *bullets(found.missing or ["Nothing that is looked for."])]),
    ]
    if found.source_text:
        rest = f"\n{counted(found.omitted_chars, 'more character')}; --full shows all." * bool(found.omitted_chars)
        blocks.append(f"The source\n{found.source_text}{rest}")
    return "\n\n".join([*blocks, "\n".join(["Plausible next actions", *bullets(found.next_actions)]), found.notice])


def _nothing_found(found: Discovery, where: str) -> str:
    if found.files_searched:
        text = f"No match among {counted(found.files_searched, 'handoff')} in {where}"
        text += "\nTry other keywords, or none to list the newest."
    else:
        text = f"No handoffs in {where}"
    if found.other_workspaces:
        text += f"\nOther workspaces, for --workspace-slug: {one_line(', '.join(found.other_workspaces), _WIDTH)}"
    return text


def _candidate(number: int, each: Candidate, found: Discovery) -> str:
    lines = [
        one_line(each.summary, _WIDTH),
        f"Focus: {one_line(each.resume_focus, _WIDTH)}",
        f"Matched: {one_line('; '.join(each.match_reasons), _WIDTH)}",
        f"Freshness: {each.freshness.summary}",
        f"Path: {shlex.quote(os.path.normpath(Path(found.target_repo, each.artifact_path)))}",
    ]
    return "\n   ".join([f"{number}. {one_line(each.title)}", *lines])


def _drift(drift: Drift) -> str:
    lines = ["Drift", *bullets(drift.findings)]
    details = [f"{ref.state}: {one_line(ref.path, _WIDTH)}" for ref in drift.source_refs if ref.state != "unchanged"]
    if drift.branch_differs:
        details.insert(0, f"recorded branch: {one_line(drift.recorded_branch or '', _WIDTH)}")
    return "\n".join([*lines, fence("\n".join(details), "names")] if details else lines)


def _labelled(label: str, text: str) -> str:
    return f"{label}:\n  " + text.replace("\n", "\n  ") if "\n" in text else f"{label}: {text}"


def bullets(sentences: list[str]) -> list[str]:
    return [f"- {one_line(sentence)}" for sentence in sentences]
