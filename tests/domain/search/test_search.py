import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.errors import Invalid
from passdown_domain.search import index as layout
from passdown_domain.search.bitsets import bitset, highest_first
from passdown_domain.search.query import kinship, parse_query, terms, typos_of
from passdown_domain.search.ranking import look_up, search


def found(query, *texts):
    return [texts[match.position] for match in search(parse_query(query), [{"body": t} for t in texts], 20)]


@pytest.mark.parametrize(
    ("query", "target", "unrelated"),
    [
        ("BILLING", "Fix (billing).", "Fix shipping."),
        ("retry_policy", "see RetryPolicy", "a privacy policy"),
        ("retryPolicy", "set `billing.retry_policy()`", "retry later"),
        ("policy", "see HTTPRetryPolicy", "see HTTPRetry"),
        ("src/main.py", "in app/src/main.py:12", "in src/other.py"),
        ("src\\main.py", "in main.py", "in src/other.py"),
        ("foo-bar", "the foo-bar flag", "only foo"),
        ("c++", "port it to C++.", "port it to C#"),
        ("&&", "a && b", "a or b"),
        ("--dry-run", "add dry-run", "run it"),
        ("AND", "AND gates", "XOR gates"),
        ('"billing OR (', "billing", "this or that"),
        ("PAY-12", "see PAY-12", "see PAY-123 and PAY-13"),
        ("043609e", "at 043609e77f1c", "at 043608e77f1c"),
        ("cafe", "Café", "Cake"),
        ("résumé", "resume", "presume it"),
        ("re\u0301sume\u0301", "résumé", "other"),
        ("strasse lodz", "Straße", "other"),
        ("lodz", "Łódź", "other"),
        ("ｂｉｌｌｉｎｇ", "billing", "other"),
        ("ПОВТОР", "повтор платежа", "другое"),
        ("重试", "修复账单重试逻辑", "重新测试"),
        ("账", "修复账单", "修复"),
        ("billing", "修复billing重试", "修复"),
        ("リトライ", "請求のリトライを直す", "テストを直す"),
        ("결제", "결제를 재시도", "배송"),
        ("भुगतान", "भुगतान विफल", "भाग तीन"),
        ("biling", "billing", "building"),
        ("billling", "billing", "building"),
        ("bolling", "billing", "building"),
        ("bililng", "billing", "building"),
        ("chat", "two chats", "that one"),
        ("form", "web forms", "from here"),
        ("what about the ingress", "ingress", "that is about the egress"),
        ("retry", "three retries", "a retreat"),
        ("migrat", "the migration", "the grating"),
        ("Ada's", "ask Ada", "it's here"),
        ("the billing", "billing", "the shipping"),
    ],
)
def test_a_query_finds_its_target_and_not_a_lookalike(query, target, unrelated):
    assert found(query, unrelated, target) == [target]


def test_more_matches_rank_higher_and_any_word_may_match():
    assert found("billing retry", "retry", "nothing", "billing retry") == ["billing retry", "retry"]


def test_a_rarer_match_ranks_higher():
    assert found("billing webhook", "billing a", "billing b", "webhook")[0] == "webhook"


def test_an_exact_word_outranks_a_longer_one():
    assert found("bill", "billing", "bill") == ["bill", "billing"]


def test_a_word_that_exists_is_not_taken_for_a_typo():
    assert found("lease", "least", "lease") == ["lease"]


def test_reasons_name_the_word_the_fields_and_the_typo():
    [match] = search(parse_query("retry biling"), [{"title": "Billing retry", "summary": "retry"}], 5)
    assert match.reasons == ['"retry" in summary, title', '"biling" as a typo of "billing" in title']


def test_an_overlong_query_is_refused():
    with pytest.raises(Invalid, match="1,000"):
        parse_query("a" * 1001)


@given(st.text(max_size=30))
def test_any_text_is_a_query_that_finds_itself(text):
    assert found(text, text) == ([text] if terms(text) else [])


@given(st.text("abc", min_size=4, max_size=5), st.text("abc", min_size=4, max_size=5))
def test_every_term_a_typo_apart_is_tried(one, other):
    assert kinship(one, other) != "typo" or other in typos_of(one)


TEXTS = st.text("abAs é_/.账单1", max_size=14)


@given(TEXTS, st.lists(TEXTS, max_size=6))
def test_an_index_of_terms_ranks_as_the_scan_does(text, texts):
    query = parse_query(text)
    documents = [{"body": own} for own in texts]
    unsealed = layout.Unsealed([(at, layout.listed_terms(each)) for at, each in enumerate(reversed(documents))])

    def holders(whole, starts):
        return unsealed.holders([*(f"{term}\t" for term in whole), *starts])

    indexed = [each._replace(position=len(texts) - 1 - each.position) for each in look_up(query, holders, len(texts))]
    assert indexed == search(query, documents, 20)


@given(st.lists(st.tuples(st.sets(st.integers(0, 70)), st.integers(1, 9000)), max_size=8))
def test_worths_add_up_in_bitsets_as_they_do_one_by_one(worths):
    members = {number for numbers, _ in worths for number in numbers}
    totals = sorted(((sum(worth for own, worth in worths if n in own), n) for n in members), reverse=True)
    assert list(highest_first((bitset(own), worth) for own, worth in worths)) == [(n, total) for total, n in totals]


@pytest.mark.parametrize("word", ["lease", "webhooks", "idempotent"])
def test_every_one_letter_typo_finds_the_word(word):
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    edits = (
        lambda end: end[1:],
        lambda end: f"z{end}",
        lambda end: f"z{end[1:]}",
        lambda end: end[1::-1] + end[2:],
    )
    typos = {start + edit(end) for start, end in splits for edit in edits}
    assert [typo for typo in typos if not found(typo, word)] == []


@pytest.mark.parametrize(("distinct", "overfull"), [(6000, False), (24_000, True)])
def test_a_block_is_sealed_before_it_has_many_distinct_terms(distinct, overfull):
    extent = layout.Extent()
    for start in range(0, 48_000, 3000):
        words = " ".join(str(number % distinct) for number in range(start, start + 3000))
        extent = extent.with_document(layout.listed_terms({"body": words}))
    assert extent.overfull == overfull


def test_a_text_is_listed_under_a_bounded_number_of_terms():
    listed = layout.listed_terms({"body": "".join(map(chr, range(0x4E00, 0x9FFF)))})
    assert listed.count("\n") == layout.FIELD_TERMS
    assert not layout.Extent().with_document(listed).overfull
