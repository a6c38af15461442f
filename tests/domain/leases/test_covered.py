from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.leases.files import covered, takes_in
from passdown_domain.leases.paths import normalize


def paths_of(*names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=3).map("/".join)


@given(
    st.sets(paths_of("a", "ab", "é", "*", "**", "a*", "*b", "?", "{a,B}").map(normalize), max_size=6),
    st.sets(paths_of("a", "ab", "b", "é", "e\u0301", "*", "a\\b", "A"), max_size=12),
)
def test_the_quick_search_finds_what_trying_every_pair_does(patterns, files):
    assert set(covered(patterns, files)) == {(p, f) for p in patterns for f in files if takes_in(p, f)}
