import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown_domain.errors import Invalid
from passdown_domain.leases.files import takes_in
from passdown_domain.leases.forms import EXPANSIONS_MAX, expansions, forms_of, share_a_file
from passdown_domain.leases.paths import normalize
from passdown_domain.leases.resources import FORMS_MAX, valid_resource, valid_resources


@pytest.mark.parametrize(
    ("pattern", "others"),
    [
        ("src/*.{ts,TSX}", ["src/*.ts", "src/*.tsx"]),
        ("{a,b{1,2}}/{,x/}y.c", ["a/y.c", "a/x/y.c", "b1/y.c", "b1/x/y.c", "b2/y.c", "b2/x/y.c"]),
        ("{src/,docs}", ["src/**", "docs", "docs/**"]),
        ("{..,a}/b.c", ["a/b.c"]),
        ("{{cookiecutter.name}}/a.c", []),
        ("a{b,c", []),
        ("a{b{c,d}", ["a{bc", "a{bd"]),
    ],
)
def test_braces_stand_for_themselves_and_their_expansions(pattern, others):
    assert forms_of(pattern) == (pattern.lower(), *others)


@settings(max_examples=40)
@given(
    st.recursive(
        st.text("ab", min_size=1, max_size=2),
        lambda inner: (
            st.lists(inner, min_size=1, max_size=3).map(lambda parts: f"x{{{','.join(parts)}}}")
            | st.lists(inner, min_size=2, max_size=2).map("".join)
        ),
        max_leaves=7,
    )
)
def test_braces_expand_as_in_bash(pattern):
    printed = subprocess.run(["bash", "-c", f"echo {pattern}"], capture_output=True, text=True, check=True).stdout
    assert expansions(pattern) == printed.split()


def test_too_many_expansions_are_refused_in_a_claim_and_widened_in_a_log():
    assert len(forms_of(valid_resource("path:src/" + "{a,b}" * 6 + ".c")[5:])) == EXPANSIONS_MAX + 1
    many = "src/x" + "{a,b}" * 50
    with pytest.raises(Invalid, match=f"more than {EXPANSIONS_MAX} paths"):
        valid_resource(f"path:{many}")
    assert forms_of(many) == (many, "src/**")
    with pytest.raises(Invalid, match=f"at most {FORMS_MAX} paths"):
        valid_resources(None, [f"path:{n}/" + "{a,b}" * 5 for n in range(4)])


@pytest.mark.parametrize(
    ("a", "b", "shared"),
    [
        *(("src", other, True) for other in ("src/**", "src/a/b", "**/*.go")),
        ("src", "src2/a", False),
        (".github", "**/*.yml", True),
        ("v1.2", "v1.2/a.py", True),
        *((file, "**/*.go", False) for file in ("a.py", "web/Dockerfile", "LICENSE", ".gitignore")),
    ],
)
def test_a_name_without_wildcards_may_be_a_folder(a, b, shared):
    assert conflict(a, b) == conflict(b, a) == shared


def conflict(a, b):
    return any(share_a_file(one, other) for one in forms_of(a) for other in forms_of(b))


def paths_of(*names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=3).map("/".join)


PATTERNS = paths_of("a", "A", "b.c", "*", "**", "*.c", "{a,b.c}").map(normalize)


@given(PATTERNS, PATTERNS, paths_of("a", "b.c"))
def test_two_patterns_that_take_in_one_file_conflict(a, b, file):
    assert conflict(a, b) or not (takes_in(a, file) and takes_in(b, file))


def test_braces_in_the_name_of_a_file_are_ordinary():
    assert takes_in("{a,b}.py", "{a,b}.py")
    assert not takes_in("a.py", "{a,b}.py")


@pytest.mark.parametrize("pattern", ["{src/**,docs}", "{docs,src/**}", "{**/a.py,docs}", "src/{**,x}/a.py"])
def test_two_stars_beside_a_brace_or_a_comma_still_cross_folders(pattern):
    assert takes_in(valid_resource(f"path:{pattern}")[5:], "src/deep/er/a.py")
