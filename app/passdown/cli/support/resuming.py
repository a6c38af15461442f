"""Resuming from a server, for both `passdown` and `spec-handoff`. Drift is worked out here, where the checkout is."""

from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec

from passdown import Client
from passdown.cli.commands.evidence.rendering import render_citations
from passdown.cli.spec_handoff.text import bullets, excerpts_text, orientation_text
from passdown.cli.support.conversation import render_conversation
from passdown.cli.support.layout import local, overriding
from passdown.cli.support.plans import render_place
from passdown.local.resume import resume
from passdown.local.runs.standing import doubted, judged_here
from passdown.wire.artifacts import Resumption
from passdown_domain.artifacts.fence import fence
from passdown_domain.artifacts.orientation import Orientation, quoted_chars
from passdown_domain.errors import invalid
from passdown_domain.text import one_line, printable
from passdown_domain.threads.state import FINISHED


class Resumed(NamedTuple):
    """The server's word, and the orientation of the artifact if there is one."""

    served: Resumption
    long_form: Orientation | None

    def as_json(self) -> dict[str, Any]:
        """A digest answers in the shape that a file does, and a thread in the shape that the server gives."""
        served, long_form = msgspec.to_builtins(self.served), msgspec.to_builtins(self.long_form)
        if self.served.kind == "thread":
            return {**served, "drift": long_form and long_form["drift"], "long_form": long_form}
        facts = ("superseded_by", "warnings", "author", "thread_id", "state", "holder")
        return {**{name: served[name] for name in facts}, **long_form}

    def as_text(self) -> str:
        served = self.served
        said = "\n".join(render_conversation(served.conversation))
        blocks = [*served.warnings, *([said] if said else []), _standing(served)]
        if served.kind == "thread":
            blocks += _thread(served)
        if self.long_form:
            whole = msgspec.structs.replace(self.long_form, next_actions=self._next_actions())
            blocks.append(orientation_text(whole))
        else:
            blocks += ["Drift is unchecked: the post has no artifact to record a commit."]
            blocks += ["\n".join(["Plausible next actions", *bullets(served.next_actions)]), served.notice]
        return printable("\n\n".join(blocks))

    def _next_actions(self) -> list[str]:
        if self.long_form is None or self.served.state in FINISHED:
            return self.served.next_actions
        return list(dict.fromkeys([*self.long_form.next_actions, *self.served.next_actions]))


def resume_published(client: Client, name: str, root: Path | None, sha256: str | None, full: bool | None) -> Resumed:
    """Resume a thread or a digest. The artifact's bytes are checked against their digest, or against `sha256`."""
    served = client.resume(name, full=bool(full))
    served = msgspec.structs.replace(served, evidence=judged_here(served.evidence, root, client.observed_files))
    if full is False:
        served = msgspec.structs.replace(served, source_text=None)
    if served.artifact is None:
        if sha256:
            raise invalid("sha256", f"checks an artifact, and {served.id} has none.")
        return Resumed(served, None)
    # An artifact's own id is the digest that was asked for, whatever the server says of it.
    digest = name if served.kind == "artifact" else served.artifact
    label = f"published as {served.artifact}"
    long_form = resume(client.artifact(digest), label, root, sha256 or digest, quoted_chars(full))
    if any(ref.state in ("changed", "gone") for ref in long_form.drift.source_refs):
        served = msgspec.structs.replace(served, evidence=list(map(doubted, served.evidence)))
    return Resumed(served, long_form)


def _standing(served: Resumption) -> str:
    verb = "Posted" if served.kind == "thread" else "Published"
    lines = [f"{verb} by {served.author} at {local(served.at)}."]
    if served.thread_id:
        held = f"{served.holder} holds it until {local(served.expires_at)}" if served.expires_at else "Nobody holds it"
        lines.insert(0, f"Thread {served.thread_id} is {served.state}. {held}.")
    if status := served.status:
        lines.append(f"{status.by} reported {status.state} at {local(status.at)}{overriding(status.overrides)}.")
    note = [fence(status.note, "note")] if status and status.note else []
    return "\n".join([*map(one_line, lines), *note, *render_place(served.plan)])


def _thread(served: Resumption) -> list[str]:
    # The long form is shown below, so the pointer to it would be noise.
    omitted = [each for each in served.omitted if "`artifact`" not in each]
    by = f"\nThe next step is from {served.proposed_by}." if served.proposed_by else ""
    blocks = [
        excerpts_text(served) + by,
        click.unstyle("\n".join(render_citations(served.evidence))).strip("\n"),
        served.missing and "\n".join(["Missing from the thread", *bullets(served.missing)]),
        served.source_text and f"The thread\n{served.source_text}",
        omitted
        and "\n".join(["Left out", *bullets([each.replace("ask for `full`", "add --full") for each in omitted])]),
    ]
    return [block for block in blocks if isinstance(block, str) and block]
