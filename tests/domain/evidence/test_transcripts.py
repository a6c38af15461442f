import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.evidence.runs import COMMAND_MAX, OUTPUT_MAX
from passdown_domain.evidence.transcripts import command_line, output_tail
from passdown_domain.secrets.masking import given_secrets, masked
from passdown_domain.secrets.scan import find_secret

TOKEN = "sk-ant-api03-" + "Zq7x" * 24
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + ("Zq7x" * 16 + "\n") * 80 + "Zq7xZq==\n-----END RSA PRIVATE KEY-----"


def tail(text, truncated=False):
    return output_tail(text.encode(), truncated, ())


@pytest.mark.parametrize("secret", [TOKEN, KEY, f"{TOKEN[:9]}\x1b[1m{TOKEN[9:]}", KEY.replace("\n", "\r\n")], ids=len)
def test_no_part_of_a_secret_is_left_wherever_an_edge_falls(secret):
    for inside in range(1, len(secret), len(secret) // 40):
        assert "Zq" not in tail(f"before {secret}\n" + "." * max(0, OUTPUT_MAX - inside))
        # So much of it was overwritten that the start of what was kept comes into view.
        assert "Zq" not in tail(f"{secret[inside:]}\n99%\r100%", truncated=True)


def test_what_stands_around_a_secret_stays():
    assert masked(f"a\n{KEY}\nb key='{TOKEN}' postgres://app:S3cr3tZq7x@db/shop") == (
        "a\n***\nb key='***' postgres://app:***@db/shop"
    )


def test_output_reads_as_the_terminal_showed_it():
    assert tail("\x1b]0;title\x07\x1b[32m10%\r100%\x1b[0m\r\n\x1b(Bdone\x07\n\n") == "100%\ndone\\x07"


def test_values_under_a_secrets_name_are_masked_and_others_stay():
    words = ["API_TOKEN=plainwords", "deploy", "--db-password", "letmeinplease", "--no-password", "production"]
    known = given_secrets(words, {"PGPASSWORD": "correct horse", "PWD": "/home/ada/shop", "NPM_TOKEN": "1"})
    assert known == {"plainwords", "letmeinplease", "correct horse"}
    assert command_line(words, known) == "API_TOKEN='***' deploy --db-password '***' --no-password production"


PIECES = st.sampled_from([TOKEN, KEY[:90], "password=", "Zq7xA9b8C7d6", "://a:", "@h", "x" * 1990, *"'\" \r\n\0\x1b"])


@given(st.lists(st.lists(PIECES | st.text(max_size=3), max_size=6).map("".join), min_size=1, max_size=4))
def test_the_server_takes_whatever_was_masked(words):
    for text, most in ((command_line(words, ()), COMMAND_MAX), (tail("".join(words)), OUTPUT_MAX)):
        assert (find_secret(text), len(text) <= most, "\0" in text) == (None, True, False)
