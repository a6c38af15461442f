"""A command and its output as they are recorded: as a terminal would show them, bounded, and without secrets."""

import re
import shlex
from collections.abc import Collection, Sequence
from itertools import takewhile

from passdown_domain.evidence.runs import COMMAND_MAX, OUTPUT_MAX
from passdown_domain.secrets.masking import masked
from passdown_domain.text import printable

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
# What may be the rest of a secret: the end of a private key that has no beginning, or else the start of the first line.
_CUT_OFF = re.compile(r"(?:(?!-----BEGIN )[\s\S]){0,16000}?END [A-Z0-9 ]{0,20}PRIVATE KEY.*|.{0,1000}\S*")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII)


def assignments(words: Sequence[str]) -> list[str]:
    """The `NAME=VALUE` words that come before a command."""
    return list(takewhile(_ASSIGNMENT.match, words))


def command_line(words: Sequence[str], known: Collection[str]) -> str:
    """The words as one would type them. They are masked before quoting too, which may split a secret."""
    shown = [masked(word, known) for word in words]
    variables = [each.split("=", 1) for each in assignments(shown)]
    quoted = [f"{name}={shlex.quote(value)}" for name, value in variables] + [
        *map(shlex.quote, shown[len(variables) :])
    ]
    line = masked(printable(" ".join(quoted)))
    return line if len(line) <= COMMAND_MAX else masked(line[: COMMAND_MAX - 1])[: COMMAND_MAX - 1] + "…"


def output_tail(raw: bytes, truncated: bool, known: Collection[str]) -> str:
    """The end of the output. `raw` reaches much further back, so a secret is still whole when it is looked for."""
    text = _ESCAPE.sub("", raw.decode("utf-8", "replace")).replace("\r\n", "\n")
    if truncated:
        text = _CUT_OFF.sub("", text, count=1)
    # A progress bar overwrites its line, and only the last state stays.
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    text = masked(printable(masked(text, known))).rstrip().lstrip("\n")
    while len(text) > OUTPUT_MAX:
        end = text[1 - OUTPUT_MAX :]
        text = masked(f"…{end[end.find(chr(10), 0, OUTPUT_MAX // 10) + 1 :]}")
    return text
