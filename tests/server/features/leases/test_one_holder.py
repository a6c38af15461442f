"""One file has one holder, however it and its repository are spelled."""

import random

import pytest

from passdown.errors import Invalid, LeaseHeld, Unavailable
from passdown_domain.leases.forms import forms_of, share_a_file
from passdown_domain.leases.paths import normalize
from tests.support.texts import HANDOFF

SHOP = "github.com/acme/shop"


def held(client, **query):
    return [lease.id for lease in client.each(client.leases, **query)]


def test_two_spellings_of_one_file_conflict_in_either_order(app):
    ada, bo = app.join("ada"), app.join("bo")
    pairs = [
        (("src/**", SHOP), ("src/**", "git@github.com:acme/shop.git")),
        (("src/**", SHOP), ("src/**", "https://user:pw@GitHub.com/Acme/Shop/")),
        (("src/**", SHOP), ("src/**", "github.com/Acme/shop.git")),
        (("src/**", SHOP), ("src/**", None)),
        (("src/*.{ts,tsx}", SHOP), ("src/cart.ts", SHOP)),
        (("src/*.{ts,tsx}", SHOP), ("src/a.{ts,tsx}", SHOP)),
        (("{web,api/v{1,2}}/", SHOP), ("api/v2/a.py", SHOP)),
        (("src/{a,b}.py", SHOP), ("src/?a,b?.py", SHOP)),
        (("README.md", SHOP), ("readme.MD", SHOP)),
        (("Straße/É.txt", SHOP), ("STRA?E/é.*", SHOP)),
        (("src", SHOP), ("src/billing/retry.py", SHOP)),
        (("src", SHOP), ("**/*.go", SHOP)),
        (("src/billing", SHOP), ("src/billing/**/*.py", SHOP)),
    ]
    for pair in pairs:
        for (first, there), (second, here) in (pair, pair[::-1]):
            lease = ada.claim(f"path:{first}", repository=there)
            with pytest.raises(LeaseHeld) as refusal:
                bo.claim(f"path:{second}", repository=here)
            assert (refusal.value.lease_id, refusal.value.resource) == (lease.id, lease.resources[0])
            assert held(bo, resource=f"path:{second}", repository=here) == [lease.id]
            ada.release(lease)


def test_claims_conflict_when_their_repositories_share_any_name(app):
    ada, bo = app.join("ada"), app.join("bo")
    fork = ada.claim("path:a.py", repository="git@host.test:ada/shop.git", repository_aliases=[SHOP, "commit/abc"])
    assert (fork.repository, fork.repository_aliases) == ("host.test/ada/shop", (SHOP, "commit/abc"))
    for names in ([SHOP], ["host.test/scm/shop/web", "commit/abc"]):
        with pytest.raises(LeaseHeld):
            bo.claim("path:a.py", repository=names[0], repository_aliases=names[1:])
        assert held(bo, repository=names[0], repository_aliases=names[1:]) == [fork.id]
        assert bo.who("a.py", repository=names[0], repository_aliases=names[1:]).lease.id == fork.id
    other = bo.claim("path:a.py", repository="github.com/acme/blog", repository_aliases=["commit/def"])
    anywhere, _ = bo.claim("path:b.py"), bo.claim("name:db")
    assert held(bo, repository="commit/def") == [other.id, anywhere.id]

    ada.offer(fork, "bo")
    assert bo.accept(fork.id).repository_aliases == fork.repository_aliases
    with pytest.raises(LeaseHeld):
        ada.claim("path:a.py", repository=SHOP)


def test_sharers_of_one_path_keep_each_of_their_names(lite):
    ada = lite.join("ada")
    sharers = [ada.claim("path:a", repository=SHOP, repository_aliases=[f"fork{n}"], mode="shared") for n in range(20)]
    for lease in (sharers[0], sharers[-1]):
        with pytest.raises(LeaseHeld) as refusal:
            ada.claim("path:a", repository=lease.repository_aliases[0])
        assert refusal.value.lease_id == lease.id
    ada.claim("path:a", repository="another")


def test_who_holds_a_file_follows_braces_case_and_folders(lite):
    ada = lite.join("ada")
    lease = ada.claim(["path:web/*.{ts,tsx}", "path:Docs"])
    assert {ada.who(file).lease.id for file in ("web/cart.tsx", "docs/a.md")} == {lease.id}
    assert ada.who("web/cart.js").lease is None


def test_a_claim_on_a_thread_and_a_path_tells_of_the_last_holder_of_each(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = f"thread:{ada.post(HANDOFF).id}"
    for client, resource, note in ((ada, thread, "half done"), (bo, "path:a.py", "renamed it")):
        lease = client.claim(resource)
        client.status(lease, "working", note)
        client.release(lease)
    both = ada.claim([thread, "path:a.py"])
    assert (both.previous.status.note, both.also_previous.status.note) == ("half done", "renamed it")


def test_the_index_finds_what_comparing_with_every_lease_does(app):
    chance, ada = random.Random(1), app.join("ada")
    parts = ["src", "Src", "lib", "é", "ж", "x" * 100, "*", "**", "a*", "?", "*.py", "a.py", *map(str, range(6))]

    def pattern():
        segments = chance.choices(parts, k=chance.randint(1, 4))
        segments[-1] = chance.choice([segments[-1]] * 9 + ["{lib,a.py}"])
        return normalize("/".join(segments))

    def conflict(a, b):
        return any(share_a_file(one, other) for one in forms_of(a) for other in forms_of(b))

    groups = [{pattern() for _ in range(4)} for _ in range(150)]
    leases = {ada.claim([f"path:{each}" for each in group], mode="shared").id: group for group in groups}
    for asked in [pattern() for _ in range(50)]:
        expected = [lease for lease, group in leases.items() if any(conflict(each, asked) for each in group)]
        assert held(ada, resource=f"path:{asked}") == expected, asked


def test_patterns_without_a_literal_end_are_granted_among_many_files_and_then_found(lite):
    ada = lite.join("ada")
    for group in range(40):
        ada.claim([f"path:src/p{group}/{{a,b,c}}{n}.py" for n in range(32)])
    caches = ada.claim([f"path:**/cache{n}/**" for n in range(32)])
    assert held(ada, resource="path:web/cache7/a.js") == [caches.id]
    with pytest.raises(LeaseHeld):
        ada.claim("path:**/p39/**")


def test_a_claim_that_would_cost_too_much_is_refused_and_told_how_to_narrow(lite):
    ada, long = lite.join("ada"), "a" * 250
    ada.claim([f"path:{long}/{long}/{long}/{long[3:]}{n}.c" for n in range(32)])
    ada.claim([f"path:{long}/{long}/{long}/{long[3:]}{n}?" for n in range(32, 64)])
    before = ada.events(order="desc").items[0].seq
    with pytest.raises(Invalid, match="start each pattern with its folder") as refusal:
        ada.claim([f"path:**/*{long[:125]}b{n}*/**" for n in range(32)])
    assert refusal.value.code == "claim_too_broad"
    assert ada.events(order="desc").items[0].seq == before
    ada.claim([f"path:web/**/*{long[:125]}b{n}*/**" for n in range(32)])


def test_a_claim_does_not_end_a_great_many_overdue_leases_by_itself(lite):
    ada = lite.join("ada")
    for group in range(20):
        ada.claim([f"path:src/{group}/{n}" for n in range(32)], ttl_seconds=5)
    lite.clock.move(6)
    answer = lite.http().post("/api/leases", json={"resource": "path:src/"})
    assert (answer.status_code, answer.json()["code"]) == (503, Unavailable.code)
    while lite.run(lite.node.sweeper.sweep()):
        pass
    ada.claim("path:src/")
