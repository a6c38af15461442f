import re
from base64 import urlsafe_b64encode

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.secrets.rules import RULES
from passdown_domain.secrets.scan import Found, SecretDetected, find_secret, refuse_secrets
from tests.support.secret_samples import (
    ALNUM,
    HARMLESS,
    HEX,
    IN_CONTEXT,
    PASSDOWN_TOKEN,
    PRIVATE,
    TOKENS,
    encoded,
    hostile,
    noise,
    pem,
)


class Fields(msgspec.Struct):
    evidence: list[str]
    attempts: int = 0


class Post(msgspec.Struct):
    fields: Fields | None = None
    origin: str = msgspec.field(default="", name="from")


def refusal_of(value, field=""):
    with pytest.raises(SecretDetected) as caught:
        refuse_secrets(value, field)
    return caught.value


@pytest.mark.parametrize(("kind", "secret"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_is_found_whatever_stands_before_it(kind, secret):
    for before in ("", "use ", "X=", "`", '"one\\n', "?q=a%20", "鍵は", "backup_/"):
        assert find_secret(f"{before}{secret} then") == Found(kind, 1, len(before) + 1), before


@pytest.mark.parametrize(("kind", "before", "secret", "after"), IN_CONTEXT, ids=[c[1] for c in IN_CONTEXT])
def test_a_value_is_found_by_what_names_it(kind, before, secret, after):
    assert find_secret(before + secret + after) == Found(kind, 1, len(before) + 1)
    assert find_secret(secret) is None


@pytest.mark.parametrize("text", HARMLESS, ids=[text[:40] for text in HARMLESS])
def test_hashes_ids_placeholders_and_talk_of_secrets_pass(text):
    assert find_secret(text) is None


def test_every_rule_has_one_group_and_a_sample():
    samples = [text for _, text in TOKENS] + ["".join(parts) for _, *parts in IN_CONTEXT]
    for rule in RULES:
        pattern = re.compile(f"(?:{'|'.join(map(re.escape, rule.starts))}){rule.rest}")
        assert pattern.groups == 1, rule.kind
        assert any(map(pattern.search, samples)), rule.kind


@given(st.binary(min_size=32, max_size=32))
def test_any_passdown_token_is_found(raw):
    token = "pdt" + "_" + urlsafe_b64encode(raw).decode().rstrip("=")
    assert find_secret(token) == Found("Passdown token", 1, 1)


@pytest.mark.parametrize("alphabet", [ALNUM, HEX, ALNUM + "+/", ALNUM + "-_", ALNUM + "!@#$%^&*", ALNUM[26:]])
def test_nearly_all_generated_keys_are_found_when_assigned(alphabet):
    found = [find_secret("API_KEY=" + noise(32, alphabet, seed)) for seed in range(500)]
    assert found.count(None) <= 5


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_the_place_is_that_of_the_first_secret_with_any_line_ending(ending):
    text = ending.join(["one", "", f"né {PASSDOWN_TOKEN}", TOKENS[0][1]])
    assert find_secret(text) == Found("Passdown token", 3, 4)


def test_a_secret_inside_a_harmless_match_is_found():
    assert find_secret(f"secret=https://ci.test/?t={PASSDOWN_TOKEN}").kind == "Passdown token"


def test_a_secret_is_found_after_any_amount_of_hostile_text():
    for unit, text in hostile(20_000).items():
        found = find_secret(f"{text}\n.\n{PASSDOWN_TOKEN}")
        # Some of these repeat a provider's prefix often enough to have its token's shape.
        assert found == (find_secret(text) or Found("Passdown token", text.count("\n") + 3, 1)), unit


@pytest.mark.parametrize("text", ["pwd=" + noise(12, HEX), "a://b:" + "c@d"])
def test_the_shortest_secrets_are_found(text):
    assert find_secret(text)


def test_a_refusal_names_the_kind_and_the_place_and_not_the_secret():
    refusal = refusal_of(Post(Fields(["fine", f"ran\nwith {PASSDOWN_TOKEN}"]), origin=PASSDOWN_TOKEN))
    assert (refusal.status, refusal.code) == (422, "secret_detected")
    assert refusal.facts == {"field": "fields.evidence[1]", "kind": "Passdown token", "line": 2, "column": 6}
    assert "`fields.evidence[1]`" in refusal.detail
    assert PASSDOWN_TOKEN[4:12] not in repr(refusal) + repr(vars(refusal))


@pytest.mark.parametrize(
    ("value", "field", "place"),
    [
        (PASSDOWN_TOKEN, "", ""),
        (PASSDOWN_TOKEN, "note", "note"),
        (Post(origin=PASSDOWN_TOKEN), "", "from"),
        ({"a": [None, ({"b": PASSDOWN_TOKEN},)]}, "body", "body.a[1][0].b"),
        ({"env": {PASSDOWN_TOKEN: PASSDOWN_TOKEN}}, "", "env"),
        ({"env": {"DB_PASSWORD": noise(20)}}, "", "env.DB_PASSWORD"),
        ({"a\x1b\nb": PASSDOWN_TOKEN}, "", "a\\x1b b"),
    ],
    ids=["bare", "named", "renamed field", "nested", "in a key", "named by its key", "unprintable key"],
)
def test_the_place_is_spelled_as_the_sender_wrote_it(value, field, place):
    refusal = refusal_of(value, field)
    assert refusal.field == place
    assert PASSDOWN_TOKEN not in refusal.detail


def test_a_secret_is_found_at_any_depth_and_its_place_stays_short():
    value = PASSDOWN_TOKEN
    for _ in range(5000):
        value = [value]
    assert len(refusal_of(value).field) == 200


def test_a_request_without_secrets_passes():
    request = {"post": Post(Fields(HARMLESS)), "commit": noise(40, HEX), "password": "${PASSWORD}", 7: 1.5}
    assert refuse_secrets(request) is None


@pytest.mark.parametrize("before", [790, 799, 800, 1598, 70_000])
def test_a_secret_is_found_wherever_it_stands_in_a_long_text(before):
    long_token = ".".join([encoded('{"alg":"HS256"}'), encoded('{"claims' + noise(30_000)), noise(43)])
    spaced_key = pem(f"ENCRYPTED {PRIVATE}", separator="\\\\n" * 80)
    for secret in (PASSDOWN_TOKEN, long_token, spaced_key):
        assert find_secret(" " * before + secret + " " * 50_000).column == before + 1
