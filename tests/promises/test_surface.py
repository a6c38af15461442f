"""Every route, field, command, flag, Python name and MCP argument that a release had is still there, as it was."""

import copy

import pytest

from tests.promises.compatibility import breaks
from tests.promises.record import recorded, surface_of
from tests.promises.releases import RELEASES, TODAY
from tests.promises.surface import describe_api

FIRST = recorded(RELEASES[0])
TEXT, NULL = {"type": "string"}, {"type": "null"}


@pytest.fixture(scope="module")
def today():
    return surface_of(TODAY)


@pytest.mark.parametrize("commit", RELEASES)
def test_today_offers_all_that_a_release_did(commit, today):
    found = breaks(recorded(commit), today)
    assert not found, "\n".join(found)


def changed(*place, **edit):
    """The first release's surface, with members at one place set, or with None removed."""
    surface = part = copy.deepcopy(FIRST)
    for step in place:
        part = part[step]
    part.update(edit)
    for name in [name for name in edit if edit[name] is None]:
        del part[name]
    return surface


CLAIM = ("routes", "POST /api/leases")
BREAKS = [
    (("routes",), {"GET /api/whoami": None}, "GET /api/whoami: is gone"),
    (CLAIM, {"id": "claim"}, "the operation id was leases_claim and is claim"),
    (CLAIM, {"tags": ["locks"]}, "the list of tags was ['leases'] and is ['locks']"),
    ((*CLAIM, "answers"), {"201": None}, "201: is gone"),
    ((*CLAIM, "refusals"), {"409": "thread_state"}, "409: the code lease_held is gone"),
    ((*CLAIM, "parameters"), {"query team": "string"}, "query team: is now required"),
    (("refusals", "lease_held"), {"holder": None}, "lease_held: holder: is gone"),
    (("shapes", "#NewLease"), {"mode?": {"enum": ["exclusive"]}}, "mode: the value shared is gone"),
    (("shapes", "#NewLease"), {"resource?": "string"}, "resource: was null or string and is string"),
    (("shapes", "#NewLease"), {"mode?": None, "mode": "string"}, "mode: is now required"),
    (("shapes", "#Lease"), {"fence": "string"}, "fence: was integer and is string"),
    (("shapes", "#Lease"), {"fence": ["integer", "null"]}, "fence: was integer and is integer or null"),
    (("shapes", "#Lease"), {"fence": None, "fence?": "integer"}, "fence: is now optional"),
    (("shapes", "#Lease"), {"mode": {"enum": ["exclusive", "shared", "weak"]}}, "mode: the value weak is new"),
    (("shapes", "#Lease"), {"mode": "string"}, "mode: may now have any value"),
    (("shapes", "#Calibrated"), {"id": None}, "result: id: is gone"),
    (("commands",), {"spec-handoff write": None}, "spec-handoff write: is gone"),
    (("commands", "passdown claim"), {"--ttl?": None}, "passdown claim: --ttl: is gone"),
    (("commands", "passdown whoami"), {"argument 1": "string"}, "argument 1: is now required"),
    (("names",), {"passdown.types.Lease": None}, "passdown.types.Lease: is gone"),
    (("names", "passdown.LeaseHeld"), {"bases": ["LeaseHeld", "PassdownError", "Refusal"]}, "base Conflict is gone"),
    (("shapes", "#py.Lease"), {"fence": None}, "passdown.types.Lease: fence: is gone"),
    (("methods", "Client.offer"), {"positional": "to lease"}, "was ['lease', 'to'] and is ['to', 'lease']"),
    (("methods", "Client.claim", "defaults"), {"mode": "shared"}, "the default of mode was exclusive and is shared"),
    (("methods", "Client.claim", "parameters"), {"mode?": None}, "AsyncClient.claim: mode: is gone"),
    (("tools", "participant reply"), {"lease_id?": None}, "participant reply: lease_id: is gone"),
    (("tools", "task finish"), {"why": "string"}, "task finish: why: is now required"),
]


@pytest.mark.parametrize(("place", "edit", "said"), BREAKS, ids=[said for *_, said in BREAKS])
def test_a_break_is_found(place, edit, said):
    found = breaks(FIRST, changed(*place, **edit))
    assert any(each.endswith(said) for each in found), found


@pytest.mark.parametrize(
    ("place", "edit"),
    [
        (("routes",), {"GET /api/inbox": FIRST["routes"]["GET /api/whoami"]}),
        ((*CLAIM, "refusals"), {"409": FIRST["routes"]["POST /api/leases"]["refusals"]["409"] + " not_ready"}),
        (("shapes", "#NewLease"), {"why?": "string", "mode?": {"enum": ["exclusive", "shared", "weak"]}}),
        (("shapes", "#Lease"), {"waits_on": {"enum": ["child", "date"]}}),
        (("commands", "passdown claim"), {"--why?": "string"}),
    ],
)
def test_an_addition_is_no_break(place, edit):
    assert breaks(FIRST, changed(*place, **edit)) == []


def answering(schema, **components):
    operation = {"operationId": "it", "responses": {"200": {"content": {"application/json": {"schema": schema}}}}}
    document, shapes = {"paths": {"/it": {"get": operation}}, "components": {"schemas": components}}, {}
    return describe_api(document, shapes) | {"shapes": shapes}


def named(name):
    return {"$ref": f"#/components/schemas/{name}"}


def holding(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    "spellings",
    [
        [
            answering({"anyOf": [TEXT, NULL]}),
            answering({"oneOf": [NULL, TEXT]}),
            answering({"type": ["string", "null"]}),
        ],
        [answering({"const": "a"}), answering({"enum": ["a"], **TEXT}), answering(named("A"), A={"const": "a"})],
        [
            answering({"enum": ["a", "b", None]}),
            answering({"oneOf": [{"const": "b"}, {"anyOf": [{"const": "a"}, NULL]}]}),
        ],
        [answering({"type": "array", "items": TEXT}), answering({"type": "array", "prefixItems": [TEXT, TEXT]})],
        [
            answering(holding(a=TEXT, b=TEXT)),
            answering(named("One"), One=holding(a=TEXT, b=TEXT)),
            answering({"allOf": [named("Other")], "description": "It."}, Other=holding(b=TEXT, a=TEXT)),
            answering({"allOf": [named("Base"), holding(b=TEXT)]}, Base=holding(a=TEXT)),
        ],
    ],
)
def test_the_spelling_of_a_schema_is_no_break(spellings):
    for one in spellings:
        assert [each for other in spellings for each in breaks(one, other)] == []
        assert breaks(one, answering({"type": "boolean"}))
