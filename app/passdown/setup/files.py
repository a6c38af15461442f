"""Reading and writing a user's files, so that every byte that is not ours stays as it was."""

import codecs
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from passdown_domain.client_limits import SETUP_FILE_MAX
from passdown_domain.errors import Refusal
from passdown_domain.text import decode_verbatim

_MARK = "\ufeff"


class CannotEdit(Refusal):
    """A file of the working copy cannot be changed safely."""

    code = "cannot_edit"


class Text(NamedTuple):
    """`body` has the file's own line endings, and no byte order mark."""

    body: str
    mark: str
    encoding: str

    @classmethod
    def of(cls, raw: bytes, name: str) -> "Text":
        # Python's codecs that drop a mark would write their own, which may have the other byte order.
        encoding = json.detect_encoding(raw).removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):
            encoding += "-le" if raw.startswith(codecs.BOM_LE) else "-be"
        whole = decode_verbatim(raw, name, encoding)
        if "\0" in whole:
            raise CannotEdit(f"{name} is in an encoding that cannot be kept. Save it as UTF-8.")
        body = whole.lstrip(_MARK)
        return cls(body, _MARK * (len(whole) - len(body)), encoding)

    def with_body(self, body: str) -> bytes:
        return (self.mark + body).encode(self.encoding)


def in_style_of(body: str, addition: str) -> str:
    """The addition, with the line ending that the body uses."""
    ending = re.search(r"\r\n|\r|\n", body)
    return addition.replace("\n", ending[0]) if ending else addition


def appended(body: str, addition: str) -> str:
    """The body, a blank line and the addition."""
    gap = "" if not body else "\n" if body.endswith(("\n", "\r")) else "\n\n"
    return body + in_style_of(body, gap + addition)


def real_name(top: Path, name: str) -> str:
    """Where a name leads. A link inside the working copy, such as CLAUDE.md to AGENTS.md, is followed."""
    real = Path(os.path.realpath(top / name))
    if not real.is_relative_to(top) or ".git" in map(str.lower, real.relative_to(top).parts):
        raise CannotEdit(
            f"{name} leads through a symlink to {real}, which is not among this working copy's files. "
            "Replace the link, or name only agents that do not use it."
        )
    return real.relative_to(top).as_posix()


def read(top: Path, name: str) -> bytes | None:
    path = top / real_name(top, name)
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        return None
    if not path.is_file():
        raise CannotEdit(f"{name} is not an ordinary file. Move it away.")
    if size > SETUP_FILE_MAX:
        raise CannotEdit(f"{name} is over the limit of {SETUP_FILE_MAX // 1024:,} KiB. Shorten it.")
    return path.read_bytes()


def write(top: Path, name: str, content: bytes | None) -> None:
    """Replace a file in one step, with its permissions, or delete it."""
    path = top / real_name(top, name)
    if content is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                partial.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
