import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.artifacts.errors import DamagedHeader, InvalidPayload, PathEscape
from passdown_domain.artifacts.format import (
    file_names,
    length,
    parse_header,
    shorten,
    slug,
    split_front,
    timestamp,
    trim,
    workspace_folder,
)
from passdown_domain.artifacts.payload import read_payload, validate
from passdown_domain.secrets.scan import SecretDetected
from tests.support.handoffs import CREATED_AT, artifact, payload


def test_the_bytes_are_those_that_javascript_writes():
    written = artifact(
        title=" Café 重试 ",
        summary='a "b"\n\t\\ \x1b\x7f\u2028😀',
        head="abc123",
        repository="",
        branch="main",
        worktree_path=None,
        sections=[
            {"heading": "One", "body": "\ufeff\u3000 first\r\nsecond\n\n"},
            {"heading": "Two ", "body": "\x1f kept \x85"},
        ],
    )
    assert written.decode() == (
        "---\n"
        'artifact_contract: "spec-handoff/v1"\n'
        'created_at: "2026-03-04T05:06:07.089Z"\n'
        'title: " Café 重试 "\n'
        'summary: "a \\"b\\"\\n\\t\\\\ \\u001b\x7f\u2028😀"\n'
        'keywords: ["billing","retry"]\n'
        'cwd: "/srv/shop"\n'
        'resume_focus: "Replay the timeout."\n'
        'branch: "main"\n'
        'head: "abc123"\n'
        'source_refs: ["src/retry.py"]\n'
        'freshness: ["Tests passed today."]\n'
        'limitations: ["Not tried in the sandbox."]\n'
        "---\n\n#  Café 重试 \n\n## One\n\nfirst\r\nsecond\n\n## Two \n\n\x1f kept \x85\n"
    )


@given(st.text(min_size=1, max_size=60).filter(lambda text: trim(text) and "\0" not in text))
def test_any_text_survives_the_header(text):
    front, _ = split_front(artifact(summary=text, limitations=[f"\n---\n{text}"]).decode())
    header = parse_header(front)
    assert (header.summary, header.limitations) == (text, (f"\n---\n{text}",))


def test_half_an_emoji_from_javascript_is_still_read():
    assert parse_header('title: "cut \\ud83d"\nlater_key: yes\n').title == "cut \ufffd"


@pytest.mark.parametrize("line", ["title: plain", "title: 3", 'keywords: "a"', "title: " + "[" * 5000])
def test_a_bad_value_damages_the_header(line):
    with pytest.raises(DamagedHeader, match=line.partition(":")[0]):
        parse_header(line)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Billing: retry!", "billing-retry"),
        ("Résumé ﬁx", "re-sume-fix"),
        ("a - b_c.d", "a---b_c.d"),
        ("重试", "handoff"),
        ("../../etc", "..-..-etc"),
        ("a" * 63 + " b", "a" * 63 + "-"),
    ],
)
def test_slugs(text, expected):
    assert slug(text, "handoff") == expected


def test_names_hold_the_second_and_count_collisions():
    names = file_names("A b", CREATED_AT)
    assert [next(names) for _ in range(3)] == [f"20260304t050607z-a-b{n}.md" for n in ("", "-1", "-2")]


def test_time_is_cut_to_milliseconds():
    assert timestamp(1_999_999) == "1970-01-01T00:00:01.999Z"


@pytest.mark.parametrize("name", [".", "..", "/../", "‥"])
def test_a_workspace_cannot_be_another_folder(name):
    with pytest.raises(PathEscape):
        workspace_folder(name)


@given(st.text(max_size=12))
def test_shortened_text_fits_its_limit(text):
    assert length(shorten(text, 6)) <= 6


@pytest.mark.parametrize(
    ("field", "most", "too_much"),
    [
        ("title", "😀" * 80, "😀" * 80 + "a"),
        ("summary", "a" * 500, "a" * 501),
        ("resume_focus", "a" * 1000, "a" * 1001),
        ("keywords", ["a" * 80] * 20, ["a"] * 21),
        ("keywords", ["a" * 80], ["a" * 81]),
        ("source_refs", ["a"] * 50, ["a"] * 51),
        ("freshness", ["a"] * 30, ["a"] * 31),
        ("limitations", ["a" * 1000], ["a" * 1001]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_each_limit_is_exact(field, most, too_much):
    kept = getattr(validate(payload(**{field: most})).header, field)
    assert msgspec.json.encode(kept) == msgspec.json.encode(most)
    with pytest.raises(InvalidPayload, match=field):
        validate(payload(**{field: too_much}))


@pytest.mark.parametrize(
    "change",
    [
        {"title": "a\nb"},
        {"title": "\ufeff "},
        {"title": None},
        {"summary": 3},
        {"summary": "a\0"},
        {"summary": "\ud83d"},
        {"keywords": []},
        {"keywords": "billing"},
        {"cwd": "shop"},
        {"worktree_path": "shop"},
        {"sections": []},
        {"sections": ["text"]},
        {"sections": [{"heading": "a", "body": "b"}] * 31},
        {"sections": [{"heading": "a", "body": "b" * 30_001}]},
        *({"source_refs": [ref]} for ref in ("../a", "a\\..\\b", "/etc", "C:\\a", "https://example.com")),
    ],
)
def test_a_wrong_value_is_refused_by_name(change):
    with pytest.raises(InvalidPayload, match=next(iter(change))):
        validate(payload(**change))


def test_all_problems_are_listed_at_once():
    with pytest.raises(InvalidPayload) as refused:
        validate(payload(title=None, cwd="here"))
    assert refused.value.errors == ["`title` is missing.", "`cwd` must be an absolute path."]


@pytest.mark.parametrize("text", ['{"a":', "[]", "[" * 100_000, "1" * 5000], ids=lambda text: text[:5])
def test_input_that_is_no_json_object_is_refused(text):
    with pytest.raises(InvalidPayload, match=r"in\.json"):
        read_payload(text, "in.json")


def test_a_secret_in_a_section_is_refused():
    with pytest.raises(SecretDetected, match="sections"):
        validate(payload(sections=[{"heading": "a", "body": "postgres://app:" + "x9Tq27LmZp@db/shop"}]))
