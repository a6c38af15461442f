"""The text of an artifact. The log holds only its bytes, so how they are read is a stored format and never changes."""

import codecs

from passdown_domain.text import decode_text

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def artifact_text(raw: bytes, label: str) -> str:
    """Publishing reads a file this way too, so the text that is scanned for secrets is the text that is shown."""
    return decode_text(raw, label, _charset_in_first_release(raw))


def _charset_in_first_release(raw: bytes) -> str | None:
    """The charset under which version 0.1.0 published UTF-16 or UTF-32 that has no byte order mark.

    It counted zeros, while `decode_text` goes by the first character. A stored file that starts with "Ж" would
    otherwise stop every replay of its log, and one that starts with "一" would turn into other text.
    """
    if raw.startswith(_MARKS):
        return None
    if len(raw) % 4 == 0 and raw[:4].count(0) == 3:
        return "utf-32-le" if raw[0] else "utf-32-be"
    sample = raw[:512]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if len(raw) % 2 or abs(even - odd) * 8 <= len(sample):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"
