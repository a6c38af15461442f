"""Creating an artifact: one new file, and nothing else."""

import hashlib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from passdown.local.artifacts import write_new
from passdown.local.git import Repository
from passdown.local.observe import fingerprints, modified
from passdown.local.places import from_here
from passdown.local.worktrees import is_linked
from passdown_domain.artifacts import capture
from passdown_domain.artifacts.format import (
    CONTRACT,
    Handoff,
    Header,
    file_names,
    render,
    timestamp,
    workspace_folder,
)
from passdown_domain.artifacts.note import mentioned_paths, note_fields, uncoloured
from passdown_domain.artifacts.payload import RULES, read_payload, ref_path, unknown_fields, validate
from passdown_domain.secrets.scan import refuse_secrets
from passdown_domain.text import decode_text, one_line

LOCAL_ONLY = "The file is local to this machine, and it does not preserve the worktree."
_LINKED_WORKTREE = (
    "This is a linked worktree, and the file is lost when that is removed. "
    "Commit it, or keep it on a server with `passdown publish`."
)
# Other programs that discover these files give up on a longer header.
_PORTABLE_HEADER_BYTES = 16 * 1024
# JSON in a code block or after a comment is to be refused as JSON, not stored as a note.
_JSON_LIKE = re.compile(r"\s*(?:\{|\[\s*\{|```json|/[/*])")


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    """`artifact_path` is relative to the repository. `resume_command` works from any folder."""

    status: str = "written"
    reason_code: str = "artifact-written"
    artifact_contract: str = CONTRACT
    artifact_path: str
    sha256: str
    created_at: str
    warnings: list[str]
    resume_command: str


class Composed(NamedTuple):
    title: str
    content: bytes
    warnings: list[str]


def input_fields(raw: bytes, label: str, root: Path) -> dict[str, Any]:
    """The fields of a JSON input, or of a Markdown note, which refers to the files that it mentions."""
    text = uncoloured(decode_text(raw, label))
    suffix = Path(label).suffix.lower()
    if suffix == ".json" or (suffix not in (".md", ".markdown") and _JSON_LIKE.match(text)):
        return read_payload(text, label)
    return note_input(text, label, root)


def note_input(text: str, label: str, root: Path) -> dict[str, Any]:
    fields = note_fields(text, label)
    mentioned = _existing(mentioned_paths(text), root)
    return {"cwd": str(root), "source_refs": mentioned[: RULES["source_refs"].items] or ["."]} | fields


def compose(fields: Mapping[str, Any], root: Path, now: int) -> Composed:
    """A handoff of the repository at `root`, with what git says of that. `now` is in microseconds."""
    handoff = validate(fields)
    header, warnings = handoff.header, _input_warnings(fields, handoff.header, root)
    if repository := Repository.around(root):
        worktree = repository.worktree()
        warnings += capture.disagreements(header, worktree)
        marks = fingerprints(root, capture.referenced(header, worktree.uncommitted))
        header = capture.captured(header, worktree, marks)
        refuse_secrets({"branch": header.branch, "freshness": list(header.freshness)})
    return Composed(header.title, render(Handoff(header, handoff.sections), timestamp(now)), warnings)


def create(fields: Mapping[str, Any], root: Path, workspace: str | None, now: int) -> Receipt:
    """Write such a handoff."""
    folder, created_at = workspace_folder(workspace or root.name), timestamp(now)
    title, content, warnings = compose(fields, root, now)
    if (repository := Repository.around(root)) and is_linked(repository):
        warnings.append(_LINKED_WORKTREE)
    if content.index(b"\n---\n") + len("\n---\n") > _PORTABLE_HEADER_BYTES:
        warnings.append("The header is over 16 KiB, so other programs may not discover this file.")
    path = "/".join([*folder, write_new(root, folder, file_names(title, created_at), content)])
    digest = hashlib.sha256(content).hexdigest()
    return Receipt(
        artifact_path=path,
        sha256=digest,
        created_at=created_at,
        warnings=[*warnings, LOCAL_ONLY],
        resume_command=shlex.join(["spec-handoff", "resume", str(root / path), "--sha256", digest]),
    )


def _existing(mentions: list[str], root: Path) -> list[str]:
    """A note's paths mostly start at the root. One that is not there may start in the current folder."""
    present = modified(root, mentions)
    paths = [each if ref_path(each) in present else from_here(each, root) or each for each in mentions]
    return [path for path in modified(root, paths) if path]


def _input_warnings(fields: Mapping[str, Any], header: Header, root: Path) -> list[str]:
    warnings = []
    if unknown := unknown_fields(fields):
        refuse_secrets(unknown, "field names")
        warnings.append(f"Fields that the format lacks were left out: {one_line(', '.join(unknown), 200)}.")
    for name, path in (("cwd", header.cwd), ("worktree_path", header.worktree_path)):
        if path and not _is_within(Path(path), root):
            warnings.append(f"The input gives `{name}` as {path}, which is outside {root}.")
    present = modified(root, header.source_refs)
    absent = (ref for ref in header.source_refs if ref_path(ref) not in present)
    return warnings + [f"The source reference {ref} does not exist." for ref in absent]


def _is_within(path: Path, root: Path) -> bool:
    try:
        return path.is_absolute() and path.resolve().is_relative_to(root)
    except (OSError, RuntimeError):
        return False
