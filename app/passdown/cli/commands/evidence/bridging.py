"""What `passdown mcp` adds about evidence, because it has a working copy and the server has none."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import msgspec

from passdown import Client
from passdown.cli.commands.evidence.citing import LAST, LocalRuns
from passdown.local.git import Repository
from passdown.local.runs.snapshots import take_snapshot
from passdown.local.runs.standing import judged_here
from passdown.mcp import catalogue, results
from passdown.mcp.results import Document, Result

Connect = Callable[[], AbstractContextManager[Client]]

_READS = ("resume", "show", "observations")
_FROM_HERE = ("standing", "applies_here", "differing", "summary")


class _Asked(msgspec.Struct):
    cites: list[str] | None = None
    as_of: str | None = None
    state: str | None = None
    full: bool = False


def with_latest_run(connect: Connect, arguments: bytes) -> bytes:
    """Let `last` in `cites` mean what it does to the commands."""
    asked = _asked(arguments)
    if not asked.cites or LAST not in asked.cites:
        return arguments
    with connect() as client:
        resolved = LocalRuns(client, _unsaid).resolved(asked.cites, finishing=asked.state in ("done", "submit"))
    return msgspec.json.encode(msgspec.json.decode(arguments, type=dict[str, msgspec.Raw]) | {"cites": resolved})


def observed_here(connect: Connect, name: str, arguments: bytes) -> Result | None:
    """Record a measurement that has `paths`, which only this side can read. Any other call is the server's."""
    if name != "observe":
        return None
    try:
        asked = msgspec.json.decode(arguments, type=catalogue.Observe)
    except (msgspec.DecodeError, RecursionError):
        return None
    if not asked.paths:
        return None
    measured = msgspec.structs.asdict(asked)
    files, _ = take_snapshot(Repository.around(Path.cwd()), measured.pop("paths"), "paths")
    with connect() as client:
        made = client.observe(measured.pop("apparatus_id"), **measured, files=files)
        [here] = judged_here([client.observation(made.id)], Path.cwd(), client.observed_files)
    return Result(results.fitted(results.marked(here), "For all of it, use `show` with `full`: true."))


def with_standing(connect: Connect, name: str, arguments: bytes, result: Result) -> Result:
    """The result, with how its evidence stands here, or for a reply or a submission with the run it could cite."""
    asked = _asked(arguments)
    if name not in (*_READS, "reply") and (name, asked.state) != ("status", "submit"):
        return result
    document = json.loads(result.text)
    added = _judge(connect, document, asked.as_of) if name in _READS else not asked.cites and _offer(connect, document)
    if not added:
        return result
    text = results.encoded(document) if asked.full else results.fitted(document, "For all of it, give `full`: true.")
    return Result(text, result.is_error)


def _judge(connect: Connect, document: Document, as_of: str | None) -> bool:
    shown: list[Any] = document.get("evidence") or document.get("items") or [document]
    tied = [each for each in shown if isinstance(each, dict) and "files" in each]
    if tied:
        with connect() as client:
            found = [client.observation(each["id"], as_of=as_of) for each in tied]
            for each, here in zip(tied, judged_here(found, Path.cwd(), client.observed_files), strict=True):
                each.update({name: value for name, value in results.marked(here).items() if name in _FROM_HERE})
    return bool(tied)


def _offer(connect: Connect, document: Document) -> bool:
    with connect() as client:
        latest = LocalRuns(client, _unsaid).latest()
    if latest is None or latest.run is None or latest.applies_here is False:
        return False
    advice = f'This working copy\'s latest run is not cited. To cite it, give cites: ["{LAST}"].'
    document["latest_run"] = {"id": latest.id, "passed": latest.run.passed, "summary": advice}
    return True


def _asked(arguments: bytes) -> _Asked:
    """Whatever is wrong is left for the server to refuse."""
    try:
        return msgspec.json.decode(arguments, type=_Asked)
    except (msgspec.DecodeError, RecursionError):
        return _Asked()


def _unsaid(note: str) -> None:
    """An agent reads only results."""
