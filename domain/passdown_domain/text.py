"""Text as people save it, and text made safe to show."""

import codecs
import re

from passdown_domain.errors import Malformed

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode_text(raw: bytes, source: str, charset: str | None = None) -> str:
    """Read UTF-8, UTF-16, UTF-32 or a declared charset, and drop the byte order mark and CRs.

    Undeclared legacy encodings cannot be told apart, so they are refused. `source` names the input.
    """
    encoding = _marked_encoding(raw) or charset or _unmarked_encoding(raw)
    try:
        return normal_text(raw.decode(encoding))
    except UnicodeDecodeError as error:
        line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
        raise Malformed(
            f"{source} is not {encoding.upper()} text (byte 0x{raw[error.start]:02x} on line {line}). Save it as UTF-8."
        ) from None


def _marked_encoding(raw: bytes) -> str | None:
    if raw.isascii():
        return None
    return next((encoding for mark, encoding in _MARKS if raw.startswith(mark)), None)


def _unmarked_encoding(raw: bytes) -> str:
    """UTF-16 without a mark shows as zeros in every other byte, and UTF-32 as three of the first four."""
    if 0 not in raw:
        return "utf-8"
    if len(raw) % 4 == 0 and raw[:4].count(0) == 3:
        return "utf-32-le" if raw[0] else "utf-32-be"
    sample = raw[:512]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if len(raw) % 2 or abs(even - odd) * 8 <= len(sample):
        return "utf-8"
    return "utf-16-le" if odd > even else "utf-16-be"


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
