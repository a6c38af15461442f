import re
import unicodedata
from functools import cache
from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from passdown_domain.errors import Invalid
from passdown_domain.leases.paths import covers, literal_ends, normalize, overlap


def words(alphabet, longest):
    spelled = ("".join(letters) for n in range(1, longest + 1) for letters in product(alphabet, repeat=n))
    return [word for word in spelled if word not in (".", "..")]


def as_regex(pattern):
    """The meaning of a pattern, stated apart from the code under test. Match it to a path plus a slash."""
    segments = [
        "(?:[^/]+/)*" if part == "**" else re.escape(part).replace(r"\*", "[^/]*").replace(r"\?", "[^/]") + "/"
        for part in pattern.split("/")
    ]
    if pattern.endswith("**"):
        segments.append("[^/]+/")
    return re.compile("".join(segments))


def brute_force(paths):
    @cache
    def matching(pattern):
        regex = as_regex(pattern)
        return frozenset(path for path in paths if regex.fullmatch(path + "/"))

    return matching


def joined(segments, most):
    return st.lists(segments, min_size=1, max_size=most).map("/".join)


# Any two of these that share a name share one of NAMES, and a shortest common path of two patterns of four
# segments has at most seven, so the search below is complete.
SEGMENTS = ["a", "b", "a*", "*b", "?", "??", "*", "**", "**"]
NAMES = ["a", "b", "ab"]
matching_paths = brute_force(["/".join(path) for n in range(1, 8) for path in product(NAMES, repeat=n)])
small_patterns = joined(st.sampled_from(SEGMENTS), 4).map(normalize)

dotted = st.text("ab.*?", min_size=1, max_size=4).filter(lambda part: part not in (".", ".."))
patterns = joined(dotted | st.just("**"), 5).map(normalize)


@st.composite
def pattern_and_path(draw):
    pattern = draw(patterns)
    fillers = {"**/": ["", "a/", "b/?/"], "**": ["a", "*/b"], "*": ["", "b", "a*"], "?": ["a", "b", "*"]}
    path = re.sub(r"\*\*/?|[*?]", lambda wildcard: draw(st.sampled_from(fillers[wildcard[0]])), pattern)
    assume({"", ".", ".."}.isdisjoint(path.split("/")))
    return pattern, path


@pytest.mark.parametrize(
    ("spelling", "normal"),
    [
        ("src/app.py", "src/app.py"),
        ("src\\lib\\app.py", "src/lib/app.py"),
        ("./src/./app.py", "src/app.py"),
        ("src/lib/../app.py", "src/app.py"),
        ("src///app.py", "src/app.py"),
        ("cafe\u0301/menu", "caf\u00e9/menu"),
        ("src/", "src/**"),
        ("src\\", "src/**"),
        ("src/.", "src/**"),
        ("src/lib/..", "src/**"),
        (".", "**"),
        ("./", "**"),
        ("**/", "**"),
        ("a/**/**/./**/b", "a/**/b"),
        ("a/**/x/../**/b", "a/**/b"),
        ("src/**.py", "src/*.py"),
        ("a/***/b", "a/*/b"),
        ("app/[id]/{a,b}.tsx", "app/[id]/{a,b}.tsx"),
        ("~$report.docx", "~$report.docx"),
        ("My Notes/.../a:b", "My Notes/.../a:b"),
    ],
)
def test_spellings_of_one_pattern_become_one(spelling, normal):
    assert normalize(spelling) == normal


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("", "empty"),
        ("  ", "empty"),
        ("/", "absolute"),
        ("/etc/hosts", "absolute"),
        ("C:\\src", "absolute"),
        ("c:/src", "absolute"),
        ("C:/../src", "absolute"),
        ("./C:/src", "absolute"),
        ("\\\\server\\share", "absolute"),
        ("~/src", "absolute"),
        ("~", "absolute"),
        ("..", "leaves the repository"),
        ("a/../../b", "leaves the repository"),
        ("a/**/../b", "after `**`"),
        ("**/a/../../b", "after `**`"),
        *((f"a{control}b", "control") for control in "\0\t\n\r\x1b\x7f\x85\u202e\ud800"),
        pytest.param("a" * 256, "255 characters in one segment", id="long segment"),
        pytest.param("a/" * 64 + "a", "64 segments", id="deep"),
        pytest.param("a/" * 64, "64 segments", id="deep directory"),
        pytest.param(("a" * 204 + "/") * 4 + "a" * 205, "1024 characters", id="long"),
        pytest.param("./" * 100_000, "1024 characters", id="huge"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(Invalid, match=re.escape(cause)) as refusal:
        normalize(pattern, field="resources[2]")
    assert refusal.value.field == "resources[2]"


@pytest.mark.parametrize(
    "pattern",
    ["é" * 255, "é/" * 63 + "é", ("é" * 204 + "/") * 4 + "é" * 204],
    ids=["segment", "depth", "length"],
)
def test_a_pattern_at_a_limit_is_accepted_in_either_unicode_form(pattern):
    assert normalize(pattern) == normalize(unicodedata.normalize("NFD", pattern)) == pattern


def test_a_normal_form_is_its_own_normal_form():
    for spelling in words("a./*~", 6):
        try:
            normal = normalize(spelling)
        except Invalid:
            continue
        assert normalize(normal) == normal


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/page.tsx", "app/i/page.tsx", False),
        ("lib/*.py", "lib/a*", True),
        ("lib/*.py", "lib/*.js", False),
        ("lib/*", "lib/a/b", False),
        ("src/**", "src", False),
        ("src/**", "**/test_*.py", True),
        ("a/**/b", "a/b", True),
        ("**/b", "b", True),
        ("**/a/b/**/c/**", "a/a/b/a/c/d", True),
        ("**/a/b/**/c/**", "c/a/b/a/c", False),
        ("README", "readme", False),
        (".?", "?.", False),
        ("?", ".*", False),
        (".??", "??.", True),
    ],
)
def test_known_pairs(a, b, expected):
    assert overlap(a, b) is overlap(b, a) is expected


def test_all_short_segments_overlap_exactly_when_some_name_matches_both():
    matching = brute_force(words("a.x", 6))
    segments = [word for word in words("a.*?", 4) if "**" not in word]
    for a, b in product(segments, repeat=2):
        assert overlap(a, b) is not matching(a).isdisjoint(matching(b)), (a, b)


@settings(max_examples=600)
@given(small_patterns, small_patterns)
def test_patterns_overlap_exactly_when_some_path_matches_both(a, b):
    assert overlap(a, b) is not matching_paths(a).isdisjoint(matching_paths(b))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("*a" * 120 + "*b*", "a" * 255),
        ("**/a/" * 30 + "**/b/**", "a/" * 63 + "a"),
        ("**/" + "*a*a*a*a*a*a*/" * 31 + "b/**", ("a" * 15 + "/") * 63 + "a"),
    ],
    ids=["stars", "double stars", "both"],
)
def test_patterns_that_defeat_a_backtracking_matcher_get_an_answer(a, b):
    assert not overlap(normalize(a), normalize(b))
    assert not covers(normalize(a), b)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("a.py", "*.py", False),
        ("a.py", "?.py", False),
        ("a/b", "**", False),
        ("?.py", "*.py", True),
        ("??", "**", True),
        ("caf\u00e9/*", "cafe\u0301/menu", True),
        ("src/*.py", ".\\src\\lib\\..\\app.py", True),
        ("**", "../outside", False),
        ("**", "/etc/hosts", False),
        ("**", "", False),
        ("**/z", "a/" * 100 + "z", True),
    ],
)
def test_a_real_file_name_has_no_wildcards(pattern, path, expected):
    assert covers(pattern, path) is expected


@settings(max_examples=300)
@given(patterns, joined(dotted, 4))
def test_covers_agrees_with_a_regular_expression(pattern, path):
    assert covers(pattern, path) is bool(as_regex(pattern).fullmatch(path + "/"))


@pytest.mark.parametrize(
    ("pattern", "ends"),
    [
        ("src/app.py", ("src/app.py", "src/app.py")),
        ("src/*.py", ("src/", ".py")),
        ("src/**", ("src/", "")),
        ("**/foo", ("", "foo")),
        ("*/foo", ("", "/foo")),
        ("a/**/foo", ("a/", "/foo")),
        ("a?b*c", ("a", "c")),
        ("**", ("", "")),
    ],
)
def test_literal_ends(pattern, ends):
    assert literal_ends(pattern) == ends


@given(pattern_and_path())
def test_a_matching_path_is_covered_and_has_the_literal_ends(pair):
    pattern, path = pair
    start, end = literal_ends(pattern)
    assert path.startswith(start)
    assert path.endswith(end)
    assert covers(pattern, path)


@given(st.lists(patterns | small_patterns, min_size=10, max_size=10))
def test_overlapping_patterns_have_nested_literal_ends(some):
    for a, b in product(some, repeat=2):
        if overlap(a, b):
            (start_a, end_a), (start_b, end_b) = literal_ends(a), literal_ends(b)
            assert start_a.startswith(start_b) or start_b.startswith(start_a)
            assert end_a.endswith(end_b) or end_b.endswith(end_a)
