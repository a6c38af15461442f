"""Putting one line into the pre-commit hook, and taking it out, with the rest of the hook left as it is."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from passdown.local.hook_scripts import HookScripts, content, is_executable
from passdown_domain.errors import Refusal

_MARK = b"  # Added by `passdown hook install`."
_NEW_HOOK = b"#!/bin/sh\n"
_SHELL_SCRIPT = re.compile(rb"#!.*[/ ](?:ba|da|k|z|a)?sh(?:[ \t].*)?\n")
_CHECKS = re.compile(rb"^[^#\n]*passdown hook check\b", re.MULTILINE)
_LISTED = re.compile(rb"^[^#\n]*\bid: *['\"]?passdown-leases\b", re.MULTILINE)

# A script that others get too, as husky's is, only calls one in `.git`. It does nothing for those who have none.
_PRIVATE_NAME = "passdown"
_CALL = b'check="$(git rev-parse --git-common-dir)/hooks/passdown"; [ ! -x "$check" ] || "$check"'
_CALLS = re.compile(b"^" + re.escape(_CALL), re.MULTILINE)


class HookNotOurs(Refusal):
    """The pre-commit hook cannot be changed safely."""

    code = "hook_not_ours"


def install(top: Path, options: Sequence[str] = ()) -> Path:
    """Make `passdown hook check OPTIONS` the first step before a commit, and return the script that has the step.

    Doing it again replaces that step. Raises `HookNotOurs`, having changed nothing, if it could do harm.
    """
    scripts = HookScripts(top)
    home = scripts.home
    if obstacle := _obstacle(scripts):
        raise HookNotOurs(
            f"{home} {obstacle}, so it was left as it is. "
            f"Have it run `{shlex.join(['passdown', 'hook', 'check', *options])}`, and fail when that does."
        )
    # An editor that commits may lack our PATH. Without -P, a folder of the repository could stand in for the package.
    check = os.fsencode(shlex.join([sys.executable, "-P", "-m", "passdown", "hook", "check", *options]))
    if scripts.is_private(home):
        _add(home, check)
    else:
        _add(scripts.private_folder / _PRIVATE_NAME, check)
        _add(home, _CALL)
    for script in scripts.all():
        if script != home and scripts.is_private(script):
            _take_out(script)
    _receipt(scripts).touch()
    return home


def installed(top: Path) -> bool:
    """Whether git would run the check before a commit in this worktree, whoever put it there."""
    return _runs(HookScripts(top))


def displaced(top: Path) -> bool:
    """Whether the check was installed, and git has stopped running it."""
    scripts = HookScripts(top)
    ours = [*filter(scripts.is_private, scripts.all()), scripts.private_folder / _PRIVATE_NAME]
    return (_receipt(scripts).exists() or any(_MARK in content(script) for script in ours)) and not _runs(scripts)


def missing_program(top: Path) -> str | None:
    """The Python that the installed step starts, if that has since been moved or deleted."""
    scripts = HookScripts(top)
    texts = map(content, [*scripts.that_run(), scripts.private_folder / _PRIVATE_NAME])
    steps = (line for text in texts for line in text.splitlines() if _MARK in line and _CHECKS.search(line))
    programs = (shlex.split(os.fsdecode(step), comments=True)[0] for step in steps)
    return next((program for program in programs if not shutil.which(program)), None)


def remove(top: Path) -> Path | None:
    """Undo `install`. Returns a script that had the step, or None if none had."""
    scripts = HookScripts(top)
    # Other repositories may count on the line in a script outside this one.
    ours = [script for script in scripts.all() if scripts.is_private(script) or script.is_relative_to(top)]
    changed = [script for script in [*ours, scripts.private_folder / _PRIVATE_NAME] if _take_out(script)]
    _receipt(scripts).unlink(missing_ok=True)
    return changed[0] if changed else None


def _receipt(scripts: HookScripts) -> Path:
    """A file that says the check is wanted. It is outside the hooks' folder, which other tools may clear."""
    return scripts.private_folder.with_name("passdown-hook-installed")


def _runs(scripts: HookScripts) -> bool:
    texts = [content(script) for script in scripts.that_run()]
    private = scripts.private_folder / _PRIVATE_NAME
    if any(map(_CALLS.search, texts)) and is_executable(private):
        texts.append(content(private))
    if texts and (scripts.by_framework or any(b"pre-commit run" in text for text in texts)):
        texts.append(content(scripts.top / ".pre-commit-config.yaml"))
    return any(_CHECKS.search(text) or _LISTED.search(text) for text in texts)


def _obstacle(scripts: HookScripts) -> str | None:
    home, text = scripts.home, content(scripts.home)
    if scripts.set_globally and not scripts.is_private(home):
        return "is the hook of all your repositories (a global core.hooksPath)"
    if home.is_symlink() or home.parent.is_symlink():
        return "is reached through a link, perhaps to a file that others share"
    nearest = next(folder for folder in home.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return "is not in a folder that you can write to"
    if scripts.by_husky:
        return None if is_executable(scripts.hook) else "is not run until husky is set up here (try `npx husky`)"
    if home.exists() and not _SHELL_SCRIPT.match(text):
        return "is not a shell script"
    if any(script.exists() and not is_executable(script) for script in (scripts.hook, home)):
        return "is switched off (not executable)"
    return None


def _add(script: Path, command: bytes) -> None:
    lines = _other_lines(script) if script.exists() else [_NEW_HOOK]
    at = int(bool(lines) and lines[0].startswith(b"#!") and lines[0].endswith(b"\n"))
    _write(script, [*lines[:at], command + b" || exit $?" + _MARK + b"\n", *lines[at:]])


def _take_out(script: Path) -> bool:
    if script.is_symlink() or _MARK not in content(script):
        return False
    if (lines := _other_lines(script)) == [_NEW_HOOK]:
        script.unlink()
    else:
        _write(script, lines)
    return True


def _other_lines(script: Path) -> list[bytes]:
    return [line for line in script.read_bytes().splitlines(keepends=True) if _MARK not in line]


def _write(script: Path, lines: list[bytes]) -> None:
    """By renaming, so that a full disk cannot leave half a hook."""
    script.parent.mkdir(parents=True, exist_ok=True)
    draft = script.with_name(f"{script.name}.{os.getpid()}.new")
    try:
        draft.write_bytes(b"".join(lines))
        draft.chmod(script.stat().st_mode if script.exists() else 0o755)
        draft.replace(script)
    finally:
        draft.unlink(missing_ok=True)
