import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passdown_domain.errors import Invalid
from passdown_domain.leases.files import takes_in
from passdown_domain.leases.forms import EXPANSIONS_MAX, forms_of, share_a_file
from passdown_domain.leases.resources import FORMS_MAX, valid_resource, valid_resources


@pytest.mark.parametrize(
    ("pattern", "expansions"),
    [
        ("src/*.{ts,TSX}", ["src/*.ts", "src/*.tsx"]),
        ("{a,b{1,2}}/{,x/}y", ["a/y", "a/x/y", "b1/y", "b1/x/y", "b2/y", "b2/x/y"]),
        ("{src/,docs}", ["src/**", "docs"]),
        ("{..,a}/b", ["a/b"]),
        ("{{cookiecutter.name}}/a", []),
        ("a{b,c", []),
        ("a{b{c,d}", ["a{bc", "a{bd"]),
    ],
)
def test_braces_stand_for_themselves_and_their_expansions(pattern, expansions):
    assert forms_of(pattern) == (pattern.lower(), *expansions)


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
    assert set(forms_of(pattern)) == {pattern, *printed.split()}


def test_too_many_expansions_are_refused_in_a_claim_and_widened_in_a_log():
    assert len(forms_of(valid_resource("path:src/" + "{a,b}" * 6)[5:])) == EXPANSIONS_MAX + 1
    many = "src/x" + "{a,b}" * 50
    with pytest.raises(Invalid, match=f"more than {EXPANSIONS_MAX} paths"):
        valid_resource(f"path:{many}")
    assert forms_of(many) == (many, "src/**")
    with pytest.raises(Invalid, match=f"at most {FORMS_MAX} paths"):
        valid_resources(None, [f"path:{n}/" + "{a,b}" * 5 for n in range(4)])


@pytest.mark.parametrize(
    ("a", "b", "shared"),
    [("src", "src/**", True), ("src", "src/a/b", True), ("src", "src2/a", False), ("src", "**/a.py", False)],
)
def test_a_name_without_wildcards_may_be_a_folder(a, b, shared):
    assert share_a_file(a, b) == share_a_file(b, a) == shared


def test_braces_in_the_name_of_a_file_are_ordinary():
    assert takes_in("{a,b}.py", "{a,b}.py")
    assert not takes_in("a.py", "{a,b}.py")


@pytest.mark.parametrize("pattern", ["{src/**,docs}", "{docs,src/**}", "{**/a.py,docs}", "src/{**,x}/a.py"])
def test_two_stars_beside_a_brace_or_a_comma_still_cross_folders(pattern):
    assert takes_in(valid_resource(f"path:{pattern}")[5:], "src/deep/er/a.py")
