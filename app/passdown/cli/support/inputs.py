"""Text from an argument, a file, standard input or an editor, and keeping a draft that was refused."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from passdown import environment
from passdown.private_files import write_private
from passdown_domain.errors import Malformed, PassdownError, TooLarge
from passdown_domain.rubric.document import Kind
from passdown_domain.rubric.fields import strip_template, template
from passdown_domain.secrets.scan import SecretDetected
from passdown_domain.text import decode_text, normal_text, one_line, printable

_FILE_MAX_BYTES = 2**20
# No line of JSON starts with a backtick, so this can remove nothing from a value.
_FENCE = re.compile(r"^```\w*", re.MULTILINE)
_FILE_NAME = re.compile(r"(?!\w+://)\S+\.(?:md|markdown|txt|rst|json|ya?ml)", re.IGNORECASE)


def read_text(file: str) -> str:
    """A file in any Unicode encoding, or with `-` standard input."""
    source = _source(file)
    with click.open_file(file, "rb") as stream:
        raw = stream.read(_FILE_MAX_BYTES + 1)
    if len(raw) > _FILE_MAX_BYTES:
        raise TooLarge(f"{source} has more than {_FILE_MAX_BYTES:,} bytes, which is more than a request may have.")
    return decode_text(raw, source)


def read_json(file: str) -> dict[str, Any]:
    """A JSON object, which may still be in the Markdown fence that a chat gave it."""
    text = read_text(file)
    if not text.strip():
        raise Malformed(f"{_source(file)} is empty. It must hold one JSON object.")
    try:
        value = json.loads(_FENCE.sub("", text), object_pairs_hook=_each_once, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        place = f"at line {error.lineno}, column {error.colno}"
        raise Malformed(
            f"{_source(file)} is not JSON: {error.msg.removesuffix(' at')} {place}. "
            "JSON takes double quotes, and no comment or trailing comma."
        ) from None
    except (ValueError, RecursionError) as error:
        raise Malformed(f"{_source(file)} cannot be used: {error}.") from None
    if not isinstance(value, dict):
        raise Malformed(f"{_source(file)} must hold one JSON object.")
    return value


def read_body(text: str | None, file: str | None, kind: Kind) -> str:
    """The text of a post or a reply. With none given and a terminal, a template opens in the editor."""
    if text is not None and file is not None:
        raise click.UsageError("Give the text or --file, not both.")
    if text and names_a_file(text):
        text, file = None, text
    if text is None and file is None and sys.stdin.isatty():
        text = _edited(kind)
        if not text:
            raise click.ClickException("Nothing was written in the template, so nothing was sent.")
    body = (read_text(file or "-") if text is None else normal_text(text)).strip()
    if not body:
        raise click.UsageError("There is no text. Give it as an argument, with --file, or on standard input.")
    return body


@contextmanager
def draft_kept(draft: str | dict[str, Any]) -> Iterator[None]:
    """If the block fails, save the draft and say where."""
    try:
        yield
    except (PassdownError, OSError) as error:
        error.add_note(keep_draft(draft))
        if isinstance(error, SecretDetected):
            error.add_note("The draft still holds the secret. Take it out first, or delete the file.")
        raise
    except (KeyboardInterrupt, click.ClickException):
        click.echo(printable(keep_draft(draft)), err=True)
        raise


def keep_draft(draft: str | bytes | dict[str, Any]) -> str:
    """Save a draft, and return the sentence that says where."""
    suffix, option = (".json", "--fields") if isinstance(draft, dict) else (".md", "--file")
    if isinstance(draft, dict):
        draft = json.dumps(draft, indent=2, ensure_ascii=False)
    content = draft if isinstance(draft, bytes) else f"{draft}\n".encode(errors="replace")
    path = environment.home() / "drafts" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}{suffix}"
    try:
        write_private(path, content)
    except OSError as failure:
        return f"Your draft could not be saved ({failure.strerror}). Here it is:\n\n{content.decode(errors='replace')}"
    return f"Your draft is kept in {path} (send it with {option})."


def names_a_file(argument: str) -> bool:
    """Also one that is missing, so that a mistyped name is not published for good as a text."""
    exists = os.path.isfile(argument)  # noqa: PTH113 (a long text makes Path raise)
    return argument == "-" or exists or bool(_FILE_NAME.fullmatch(argument))


def _edited(kind: Kind) -> str:
    """What is written in the editor. As bytes, so that a text in the wrong encoding can still be kept."""
    raw = click.edit(template(kind).encode(), extension=".md", require_save=False) or b""
    try:
        return strip_template(decode_text(raw, "What the editor saved"))
    except Malformed as error:
        error.add_note(keep_draft(raw))
        raise


def _source(file: str) -> str:
    return "Standard input" if file == "-" else file


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The parser would keep the last of two members with one name, and lose the first without a word."""
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise ValueError(f"`{one_line(name, 40)}` is given more than once")
        members[name] = value
    return members


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
