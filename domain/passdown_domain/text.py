"""Text as people save it, and text made safe to show."""

import json
import re
import textwrap

from passdown_domain.errors import Malformed

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode_text(raw: bytes, source: str, charset: str | None = None) -> str:
    """Read UTF-8, UTF-16, UTF-32 or a declared charset, and drop the byte order mark and CRs.

    Undeclared legacy encodings cannot be told apart, so they are refused. `source` names the input.
    """
    marked = json.detect_encoding(raw) in ("utf-8-sig", "utf-16", "utf-32")  # A mark outranks a declaration.
    return normal_text(decode_verbatim(raw, source, None if marked else charset))


def decode_verbatim(raw: bytes, source: str, charset: str | None = None) -> str:
    """`decode_text` with the line endings left as they are, for a file that is to be written back."""
    encoding = charset or json.detect_encoding(raw)
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        name, byte = encoding.upper().removesuffix("-SIG"), error.object[error.start]
        raise Malformed(f"{source} is not {name} text (byte 0x{byte:02x} on line {line}). Save it as UTF-8.") from None


def normal_text(text: str) -> str:
    """The text with no byte order mark, and LF for every line ending."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Spell out every character that could steer a terminal or reorder a line. Newlines and tabs stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    """The text on one printable line, cut to `width` characters."""
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def quoted(text: str) -> str:
    """Another participant's text, with a bar before each line so that it cannot pass for ours."""
    return textwrap.indent(printable(text.strip("\n")), "  | ", lambda _: True)


def span(seconds: float) -> str:
    """A length of time in its two largest units."""
    rest, parts = round(seconds), list[str]()
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, size)
        parts += [f"{count}{unit}" if count else ""] if count or parts else []
    return " ".join(filter(None, parts[:2])) or "0s"
