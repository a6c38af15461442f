import pytest
from msgspec.structs import replace

from passdown_domain.access import Caller
from passdown_domain.clock import Now
from passdown_domain.conversation.state import Conversation, Submission
from passdown_domain.leases.state import Lease
from passdown_domain.threads.actions import allowed_actions
from passdown_domain.threads.state import STATES, Hold, Thread, records_of, state_of

NOW = Now(10)
THREAD = Thread("th_1", "handoffs", "ada", 1, 0, 0)
LEASE = Lease("ls_1", ("thread:th_1",), None, "bo", "exclusive", 1, 20, 0, 2, 2, 20, 20, offered_to="cy")
HELD = replace(THREAD, recorded="claimed", hold=Hold("ls_1", "bo", 20))
SUBMITTED = replace(THREAD, conversation=Conversation(submission=Submission("su_1", "bo", 3)))


@pytest.mark.parametrize(
    ("thread", "lease", "name", "allowed"),
    [
        (THREAD, None, "ada", "ask plan claim supersede close"),
        (THREAD, None, "bo", "ask plan claim"),
        (replace(THREAD, recorded="blocked"), None, "ada", "ask plan claim supersede close reopen"),
        (replace(THREAD, recorded="done"), None, "root", "plan supersede reopen"),
        (replace(THREAD, recorded="superseded", superseded_by="th_2"), None, "ada", ""),
        (HELD, LEASE, "ada", "ask plan"),
        (HELD, LEASE, "bo", "ask plan supersede status submit renew release offer"),
        (HELD, LEASE, "cy", "ask plan accept decline"),
        (HELD, LEASE, "root", "ask plan revoke"),
        (replace(HELD, hold=Hold("ls_1", "bo", 10)), None, "ada", "ask plan claim supersede close"),
        (SUBMITTED, None, "bo", "ask plan claim"),
        (SUBMITTED, None, "cy", "ask plan claim review"),
    ],
)
def test_who_may_do_what(thread, lease, name, allowed):
    caller = Caller("", name, "admin" if name == "root" else "member")
    assert allowed_actions(thread, lease, caller, NOW) == {"reply", "comment", "answer", "withdraw", *allowed.split()}


def test_a_reader_may_do_nothing():
    assert allowed_actions(THREAD, None, Caller("", "guest", "reader"), NOW) == set()


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize("recorded", STATES)
def test_a_query_by_state_finds_a_thread_under_its_own_state_alone(recorded, held):
    found = [state for state in STATES if {(recorded, held), (recorded, None)} & set(records_of(state))]
    assert found == [state_of(recorded, held)]


def test_next_may_take_an_open_thread_at_once_and_a_held_one_when_its_lease_is_overdue():
    never = [replace(THREAD, withdrawn=True), replace(HELD, recorded="blocked"), replace(THREAD, recorded="done")]
    assert [each.ready_at(Now(20)) for each in (THREAD, HELD, *never)] == [True, True, False, False, False]
    assert not HELD.ready_at(Now(19))
