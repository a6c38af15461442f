import pytest

from passdown_domain.clock import Now, seconds
from passdown_domain.errors import Invalid
from passdown_domain.events import Stamp
from passdown_domain.leases import rules
from passdown_domain.leases.resources import RESOURCES_MAX, slot_key, valid_resource, valid_resources
from passdown_domain.leases.rules import SHARERS_MAX, Claim, LeaseHeld, LeaseLost, NoOffer, NotHolder
from passdown_domain.leases.state import Slot, begin, evolve


def at(second, lag=0):
    return Now(seconds(1_800_000_000 + second), seconds(lag))


def claim(holder="ada", mode="exclusive", resources=("name:db",)):
    return Claim(resources, None, holder, mode, 60)


def lease(lease_id="ls_1", **asked):
    return begin(rules.grant(claim(**asked), lease_id, 0, [], at(0)), None, Stamp(1, at(0), "ada"))


def after(state, event, now):
    return evolve(state, event, Stamp(state.seq + 1, now, state.holder))


def rivals(*leases):
    return [(Slot(each.resources[0], None), each) for each in leases]


def test_a_lease_is_valid_up_to_its_deadline_and_not_at_it():
    assert lease().valid_at(at(59.999999))
    assert not lease().valid_at(at(60))


@pytest.mark.parametrize(
    ("held", "asked"), [("exclusive", "exclusive"), ("exclusive", "shared"), ("shared", "exclusive")]
)
def test_a_refusal_says_who_holds_what_until_when_and_what_to_do(held, asked):
    with pytest.raises(LeaseHeld, match=r"ada holds name:db.* until 2027-01-15T08:01:00Z\. Wait for it"):
        rules.check_conflicts(claim("bo", asked), rivals(lease(mode=held)), at(1))


def test_a_claimant_is_not_told_to_ask_themselves():
    with pytest.raises(LeaseHeld, match=r"That is you.*under your name.*passdown renew ls_"):
        rules.check_conflicts(claim("ada"), rivals(lease()), at(1))


@pytest.mark.parametrize(
    ("held", "asked"),
    [
        ({"resources": ("path:src/tax.py",)}, ("path:src/**",)),
        ({"resources": ("path:src/tax.py",)}, ("path:src/tax.py", "path:src/cart.py")),
        ({"resources": ("name:db",), "mode": "shared"}, ("name:db",)),
    ],
    ids=["a wider pattern", "a further file", "a stronger mode"],
)
def test_a_claimant_who_asks_for_more_than_they_hold_is_not_told_to_go_on(held, asked):
    with pytest.raises(LeaseHeld, match=r"That is you.*nothing was granted.*passdown release ls_1") as refused:
        rules.check_conflicts(claim(resources=asked), rivals(lease(**held)), at(1))
    assert "go on" not in refused.value.detail


def test_an_overdue_rival_is_expired_once_and_as_of_its_deadline():
    (expired,) = rules.check_conflicts(claim("bo"), rivals(lease(), lease()), at(500))
    assert expired.expired_at.isoformat() == "2027-01-15T08:01:00+00:00"


def test_only_so_many_share_one_resource():
    sharers = [lease(f"ls_{n}", mode="shared") for n in range(SHARERS_MAX)]
    assert rules.check_conflicts(claim("bo", "shared"), rivals(*sharers[1:]), at(1)) == []
    with pytest.raises(LeaseHeld, match=f"At most {SHARERS_MAX}"):
        rules.check_conflicts(claim("bo", "shared"), rivals(*sharers), at(1))


def test_a_sharer_that_is_met_through_several_resources_counts_once():
    assert rules.check_conflicts(claim("bo", "shared"), rivals(lease(mode="shared")) * SHARERS_MAX, at(1)) == []


def test_a_thread_cannot_be_shared():
    with pytest.raises(Invalid, match="exclusive"):
        claim(mode="shared", resources=("name:db", "thread:th_1"))


AS_HOLDER = {
    "renew": rules.renew,
    "release": rules.release,
    "report": lambda state, by, now: rules.report(state, by, "done", None, now),
}


@pytest.mark.parametrize("write", AS_HOLDER.values(), ids=AS_HOLDER)
def test_only_the_holder_writes_under_a_lease_and_only_in_time(write):
    assert write(lease(), "ada", at(59)).lease_id == "ls_1"
    with pytest.raises(NotHolder, match="ada holds"):
        write(lease(), "bo", at(59))
    with pytest.raises(LeaseLost, match="expired"):
        write(lease(), "ada", at(60))


def test_a_plain_renewal_never_shortens_a_lease_and_one_with_a_length_may():
    long = after(lease(), rules.renew(lease(), "ada", at(0), 600), at(0))
    assert after(long, rules.renew(long, "ada", at(10)), at(10)).deadline == at(600).steady
    assert after(long, rules.renew(long, "ada", at(10), 5), at(10)).deadline == at(15).steady


@pytest.mark.parametrize(("state", "valid"), [("working", 1), ("blocked", 1), ("done", 0), ("abandoned", 0)])
def test_a_report_renews_or_ends_the_lease(state, valid):
    reported = after(lease(), rules.report(lease(), "ada", state, "a note", at(50)), at(50))
    assert reported.valid_at(at(51)) == reported.valid_at(at(109)) == valid


def test_a_step_back_of_the_clock_keeps_the_time_that_is_left():
    stepped = at(10 - 3600, lag=3600)
    assert lease().expiry(stepped) == stepped.wall + seconds(50)
    assert not lease().valid_at(at(60 - 3600, lag=3600))


def test_nothing_can_be_accepted_that_was_not_offered():
    with pytest.raises(NoOffer, match="Ask ada"):
        rules.accept(lease(), "bo", "ls_2", 1, at(1))


def test_a_revocation_needs_a_reason():
    with pytest.raises(Invalid, match="reason"):
        rules.revoke(lease(), " \n", at(1))


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        (" Name: staging ", "name:staging"),
        ("name:cafe\u0301", "name:café"),
        ("PATH:.\\src\\lib\\..\\", "path:src/**"),
    ],
)
def test_a_resource_has_one_spelling(typed, spelled):
    assert valid_resource(typed) == valid_resource(spelled) == spelled


@pytest.mark.parametrize("typed", ["db", "name:", "name: ", "file:a", "name:a\nb", "name:\x1b[2J", "name:" + "é" * 600])
def test_what_is_not_a_resource_is_refused(typed):
    with pytest.raises(Invalid, match="resource"):
        valid_resource(typed)


@pytest.mark.parametrize(
    ("one", "several"), [(None, None), (None, []), ("name:a", ["name:b"]), (None, ["name:a"] * (RESOURCES_MAX + 1))]
)
def test_a_claim_names_one_resource_or_a_few(one, several):
    with pytest.raises(Invalid):
        valid_resources(one, several)


def test_only_paths_belong_to_a_repository():
    assert slot_key("name:db", "one") == slot_key("name:db", "two")
    assert slot_key("path:db", "one") != slot_key("path:db", "two")


@pytest.mark.parametrize(
    ("resource", "text", "shown"),
    [
        ("name:db", "Ada has taken the db.", True),
        ("name:db", "Ada has taken `name:db`, at last", True),
        ("name:c++", "Ada has taken c++ work", True),
        ("path:src/a.py", "Ada has taken (src/a.py).", True),
        ("path:src/**", "Ada has taken src/ over", True),
        ("path:src/**", "Ada has taken src/**", True),
        ("name:a", "Ada has taken the work", False),
        ("name:db", "Ada has taken the feedback", False),
        ("name:db", "Ada has taken db-backup and old_db", False),
        ("path:a.py", "Ada has taken lib/a.py and a.py.bak", False),
        ("path:**", "Ada has taken the work", False),
    ],
)
def test_a_lease_bears_out_only_a_text_that_has_its_whole_name(resource, text, shown):
    assert rules.shows_taking(lease(resources=(resource,)), "bo", text, None) is shown


@pytest.mark.parametrize("kind", ["path", "name", "thread"])
def test_a_space_after_the_colon_does_not_make_another_resource(kind):
    assert valid_resource(f"{kind}: x") == f"{kind}:x"
