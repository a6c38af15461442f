"""Bytes become text, or are refused with the cause."""

import pytest

from passdown_domain.errors import Malformed
from passdown_domain.text import decode_text


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_encoding_gives_the_same_text(encoding, mark):
    raw = f"{mark}# Ночной импорт\r\nПерезапустить 😀\r".encode(encoding)
    assert decode_text(raw, "It") == "# Ночной импорт\nПерезапустить 😀\n"


def test_a_declared_charset_is_used():
    assert decode_text("Импорт".encode("cp1251"), "It", "cp1251") == "Импорт"


@pytest.mark.parametrize(
    ("raw", "charset", "cause"),
    [
        (b"one\ncaf\xe9", None, "UTF-8 text (byte 0xe9 on line 2)"),
        (b"\xef\xbb\xbfone\n\xe9", None, "UTF-8 text (byte 0xe9 on line 2)"),
        ("one\ntwo\n".encode("utf-16") + b"x", None, "UTF-16 text (byte 0x78 on line 3)"),
        (b"\x81", "cp1252", "CP1252 text (byte 0x81 on line 1)"),
    ],
)
def test_what_cannot_be_decoded_is_refused_with_its_byte_and_line(raw, charset, cause):
    with pytest.raises(Malformed) as refused:
        decode_text(raw, "notes.md", charset)
    assert refused.value.detail == f"notes.md is not {cause}. Save it as UTF-8."
