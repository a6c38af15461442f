"""Observations and their standing, for a terminal."""

from collections.abc import Sequence

from passdown.cli.support.layout import faint, local, quoted, span, strong
from passdown.wire.evidence.observations import Citation, Observation, Observed, Run
from passdown_domain.artifacts.drift import counted
from passdown_domain.evidence.snapshots import Files
from passdown_domain.text import one_line

_OUTPUT_LINES = 10


def render_citations(citations: Sequence[Citation]) -> list[str]:
    return ["", faint("Evidence"), *(line for each in citations for line in lines_of(each))] if citations else []


def lines_of(cited: Citation, *, whole: bool = False) -> list[str]:
    heading = one_line(f"{cited.id} {_verdict(cited)}")
    how = "run" if cited.run else f"{cited.apparatus_id}, {'reported' if cited.kind == 'reported' else 'calibrated'}"
    tied = f", {covered(cited.files)}" if cited.files else ""
    origin = one_line(f"{how} by {cited.author} at {local(cited.observed_at)}{tied}")
    lines = [strong(heading) if cited.standing == "invalidated" else heading]
    lines += [f"  differs: {one_line(name)}" for name in cited.differing]
    lines += [faint(f"  {origin}{' [withdrawn]' if cited.withdrawn else ''}")]
    if cited.run:
        return lines + _run(cited.id, cited.run, whole)
    method = [quoted(f"Method: {cited.measurement.method}")] if cited.measurement else []
    return [*lines, quoted(value_of(cited)), *method]


def result(exit_status: int, seconds: float) -> str:
    took = f"{seconds:.1f}s" if seconds < 60 else span(seconds)
    return f"passed in {took}" if exit_status == 0 else f"failed with status {exit_status} after {took}"


def covered(files: Files | None) -> str:
    if files is None:
        return "outside any git working copy"
    under = f" under {', '.join(files.paths)}" if files.paths else ""
    edits = " with uncommitted changes" if files.uncommitted else ""
    at = f"at commit {files.commit[:12]}{edits}" if files.commit else "before the first commit"
    return one_line(f"on {counted(files.count, 'file')}{under} {at}")


def standing_of(of: Citation | Observed) -> str:
    return {
        "certified": f"certified: it was measured at {of.version}, the current version",
        "invalidated": f"invalidated: it was measured at {of.version}, and the version is now {of.current_version}",
        "uncertified": "uncertified: nothing vouches that it still holds",
    }[of.standing]


def value_of(cited: Citation) -> str:
    if run := cited.run:
        return f"{'passed' if run.passed else 'failed'}: {run.command or '(withdrawn)'}"
    if what := cited.measurement:
        return f"{what.quantity}: {what.value}{f' ± {what.uncertainty}' if what.uncertainty else ''} {what.unit}"
    if isinstance(cited, Observation) and cited.endpoints:
        return f"calibration: from {cited.endpoints.before} m to {cited.endpoints.after} m"
    return "(withdrawn)" if cited.withdrawn else "(calibration)"


def _verdict(cited: Citation) -> str:
    if cited.files is None and cited.summary:
        return f"is of {cited.version}, the version on record. {cited.summary}"
    if cited.files is None or (cited.standing == "invalidated" and cited.version != cited.current_version):
        return f"is {standing_of(cited)}" + (f". {cited.summary}" if cited.summary else "")
    said = {True: "applies here", False: "does not apply here", None: "is unchecked"}[cited.applies_here]
    doubt = " Nothing vouches for its apparatus." if cited.applies_here and cited.standing == "uncertified" else ""
    return f"{said}. {cited.summary or ''}{doubt}"


def _run(observation_id: str, run: Run, whole: bool) -> list[str]:
    where = one_line(f"In {run.folder}, it") if run.folder else "It"
    lines = [f"  {where} {result(run.exit_status, run.duration_seconds)}."]
    lines += [f"  changed during the run: {one_line(name)}" for name in run.changed]
    if run.command is None:
        return lines
    output = (run.output or "").split("\n") if run.output else []
    shown = output if whole else output[-_OUTPUT_LINES:]
    lines.append(quoted("\n".join([f"$ {run.command}", *(["…"] if shown != output else []), *shown])))
    return lines + ([faint(f"  For more output: passdown observations {observation_id}")] if shown != output else [])
