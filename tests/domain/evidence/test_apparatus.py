from decimal import Decimal

import pytest

from passdown_domain.errors import Invalid
from passdown_domain.evidence.apparatus import Apparatus, CertificateBroken, Settings, change, register
from passdown_domain.evidence.tasks import fresh_separation

CERTIFIED, UNCERTIFIED = "CERTIFIED_VERSION", "NO_CONTINUITY_CERTIFICATE"
AT_V2 = Apparatus(
    id="ap",
    kind="simulated",
    contract=CERTIFIED,
    version="v2",
    resolution="0.001",
    coefficient="0.2",
    registered_seq=1,
    registered_at=0,
    registered_by="admin",
    changed_at=0,
)


@pytest.mark.parametrize(
    ("asked", "certified", "after"),
    [
        (Settings(version="v3"), None, ("v3", "0.2")),
        (Settings(version=" v3\n", coefficient=Decimal(0)), None, ("v3", "0")),
        (Settings(version="v3", redraw=True), None, ("v3", "-0.07")),
        (Settings(version="v1"), "0.1", ("v1", "0.1")),
        (Settings(version="v1", coefficient=Decimal("0.100")), "0.1", ("v1", "0.1")),
    ],
)
def test_a_change_keeps_what_is_left_out_and_an_old_version_brings_its_coefficient(asked, certified, after):
    changed, tuned = change(AT_V2, asked, certified, drawn="-0.07")
    assert (changed.certified_version, tuned.content.coefficient) == after


@pytest.mark.parametrize(
    ("asked", "certified"),
    [
        (Settings(coefficient=Decimal("0.1")), "0.2"),
        (Settings(redraw=True), "0.2"),
        (Settings(version="v1", coefficient=Decimal("0.2")), "0"),
    ],
)
def test_one_version_never_stands_for_two_coefficients(asked, certified):
    with pytest.raises(CertificateBroken):
        change(AT_V2, asked, certified, drawn="-0.07")


@pytest.mark.parametrize(
    ("kind", "contract", "asked", "field"),
    [
        ("simulated", CERTIFIED, Settings(coefficient=Decimal("0.2500001")), "coefficient"),
        ("simulated", CERTIFIED, Settings(resolution=Decimal(0)), "resolution"),
        ("simulated", CERTIFIED, Settings(version=" "), "certified_version"),
        ("simulated", CERTIFIED, Settings(version="a\nb"), "certified_version"),
        ("simulated", CERTIFIED, Settings(version="v" * 257), "certified_version"),
        ("simulated", UNCERTIFIED, Settings(version="v1"), "certified_version"),
        ("external", CERTIFIED, Settings(), "certified_version"),
        ("external", CERTIFIED, Settings(version="v1", coefficient=Decimal(0)), "coefficient"),
        ("external", UNCERTIFIED, Settings(resolution=Decimal(1)), "resolution"),
    ],
)
def test_a_setting_that_does_not_fit_is_refused_by_name(kind, contract, asked, field):
    with pytest.raises(Invalid) as refused:
        register("ap", kind, contract, None, asked, ("cv", "0.1"))
    assert refused.value.field == field


def test_a_separation_is_drawn_again_until_it_is_new():
    draws = iter([0, 500_000])
    assert fresh_separation(None, {"1"}.__contains__, lambda _: next(draws)) == "1.5"
