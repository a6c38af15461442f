import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from passdown.signing import check_signature
from passdown_domain.clock import Now
from passdown_domain.events import Entry, encode
from passdown_domain.proofs.keys import KeyAnnounced, rotate
from passdown_domain.proofs.leaves import LogDamaged
from passdown_domain.proofs.merkle import Frontier, leaf_hash
from passdown_domain.proofs.notes import Checkpoint, Note
from passdown_domain.proofs.restores import LogRestored, restore
from passdown_domain.proofs.verification import KeyNotTrusted, RestoreNotAccepted, Trust, Verifier
from passdown_domain.withdrawals import ContentWithdrawn, noted
from passdown_domain.workspaces import ClockStepped, Head, WorkspaceCreated

WS = "ws_01"
OLD, NEW = (Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2))
RESTORED = LogRestored(history="hi_02", previous_history="hi_01", fence=9)


def public(key):
    return key.public_key().public_bytes_raw()


def said(text):
    return ContentWithdrawn(seq=1, type="x", subject="x", content=noted(text))


def rotated(seq, by):
    return rotate(Head(WS, seq=seq - 1), public(NEW), by and by.sign)


START = [WorkspaceCreated(name="a", history="hi_01", first=True), KeyAnnounced(public_key=public(OLD))]
EVENTS = [*START, said("three"), said("four"), said("five")]


class Log:
    """A log that agrees with itself, as anyone who has the database and the key can make one."""

    def __init__(self, events, key=OLD):
        self.rows, frontier = [], Frontier()
        for seq, event in enumerate(events, 1):
            data, content = encode(event)
            salt = content and bytes(32)
            leaf = Entry(seq, seq, "ada", "workspace", event.TYPE, 1, data, salt, content).leaf(WS)
            self.rows.append([leaf, leaf_hash(leaf), salt, content])
            frontier.append(leaf_hash(leaf))
        self.checkpoint = Checkpoint(WS, "hi_02" if RESTORED in events else "hi_01", frontier.size, frontier.root())
        self.note = Note.signed(self.checkpoint.text, self.checkpoint.origin, public(key), key.sign)

    def verify(self, after=None, may_be_older=False, **trust):
        memory = (after.checkpoint, (row[1][:16] for row in after.rows)) if after else ()
        verifier = Verifier(WS, check_signature, *memory)
        for row in self.rows:
            verifier.add(*row)
        return verifier.finish(self.checkpoint, self.note, Trust(**trust), may_be_older)

    def first_bad(self, after=None, **trust):
        with pytest.raises(LogDamaged, match=r"^append-only: ") as refusal:
            self.verify(after, **trust)
        return refusal.value.first_bad


def test_a_log_that_only_grew_passes_with_its_contents_or_their_digests():
    log = Log([*EVENTS, said("six")])
    log.rows[3][2:] = None, None
    verified = log.verify(after=Log(EVENTS))
    assert (verified.size, verified.remembered_size, verified.digests_only) == (6, 5, 1)


def test_any_flipped_bit_of_an_event_is_found_at_its_position():
    log = Log(EVENTS)
    for part, original in enumerate(list(log.rows[3])):
        for at in range(len(original)):
            log.rows[3][part] = original[:at] + bytes([original[at] ^ 1 << at % 8]) + original[at + 1 :]
            assert log.first_bad() == 4
        log.rows[3][part] = original


def test_bytes_cannot_move_from_the_content_into_the_salt():
    log = Log(EVENTS)
    salt, content = log.rows[2][2:]
    log.rows[2][2:] = salt + content[:3], content[3:]
    assert log.first_bad() == 3


@pytest.mark.parametrize(("order", "bad"), [((0, 1, 3, 4), 3), ((0, 1, 2, 4, 3), 4), ((0, 1, 2), 4), ((0, 0, 1), 2)])
def test_a_removed_moved_or_repeated_event_is_named(order, bad):
    log = Log(EVENTS)
    log.rows = [log.rows[index] for index in order]
    assert log.first_bad() == bad


def test_an_event_that_was_altered_along_with_its_hash_misses_the_signed_root():
    log = Log(EVENTS)
    log.rows[2] = Log([*START, said("other")]).rows[2]
    assert log.first_bad() is None
    assert log.first_bad(after=Log(EVENTS)) == 3


def test_a_rewritten_log_with_fresh_hashes_and_a_true_signature_is_found_from_memory_whatever_is_accepted():
    for rest in ([said("other"), said("five")], [said("other"), RESTORED], [ClockStepped(back_seconds=9)]):
        rewritten = Log([*EVENTS[:3], *rest])
        assert rewritten.verify().remembered_size is None
        assert rewritten.first_bad(after=Log(EVENTS), accept_restore=True, accept_key=True) == 4


def test_a_shorter_log_has_lost_events_unless_it_is_a_copy():
    assert Log(EVENTS[:3]).first_bad(after=Log(EVENTS), accept_restore=True) == 4
    assert Log(EVENTS[:3]).verify(after=Log(EVENTS), may_be_older=True).size == 3


@pytest.mark.parametrize(
    ("before", "lost"), [(EVENTS[:3], 2), (EVENTS, 0), ([*EVENTS[:3], ClockStepped(back_seconds=9)], 2)]
)
def test_a_restore_fails_until_it_is_accepted_and_then_no_more(before, lost):
    log = Log([*before, RESTORED])
    with pytest.raises(RestoreNotAccepted) as refusal:
        log.verify(after=Log(EVENTS))
    assert (refusal.value.restored_at, refusal.value.events_lost) == (len(before) + 1, lost)
    assert log.verify(after=Log(EVENTS), accept_restore=True).history == "hi_02"
    assert log.verify(after=log).restores == [len(before) + 1]


def test_only_the_key_that_the_log_names_last_may_sign():
    assert Log(EVENTS, key=NEW).first_bad() is None
    assert Log([*EVENTS, rotated(6, by=OLD)], key=OLD).first_bad() is None
    assert Log([*EVENTS, rotated(6, by=OLD)], key=NEW).verify(after=Log(EVENTS), key=public(OLD)).signed


@pytest.mark.parametrize("rotation", [rotated(6, by=NEW), rotated(7, by=OLD)])
def test_an_endorsement_by_another_key_or_for_another_place_is_damage(rotation):
    assert Log([*EVENTS, rotation], key=NEW).first_bad(accept_key=True) == 6


@pytest.mark.parametrize("replacement", [rotated(6, by=None), KeyAnnounced(public_key=public(NEW))])
def test_a_key_that_nothing_endorsed_must_be_accepted(replacement):
    log = Log([*EVENTS, replacement], key=NEW)
    with pytest.raises(KeyNotTrusted, match="Event 6"):
        log.verify(after=Log(EVENTS))
    with pytest.raises(KeyNotTrusted, match="given key"):
        log.verify(key=public(OLD))
    assert log.verify(after=Log(EVENTS), accept_key=True).unendorsed_keys == [6]
    assert log.verify(after=log).size == 6


def test_accepting_a_restore_to_before_the_first_key_does_not_accept_another_key():
    log = Log([START[0], RESTORED, KeyAnnounced(public_key=public(NEW))], key=NEW)
    with pytest.raises(KeyNotTrusted):
        log.verify(after=Log(EVENTS), accept_restore=True)


def test_a_restore_lifts_fences_above_the_clock_and_all_that_is_known_and_leaves_room():
    assert restore(Head(WS, fence=7), "hi_02", Now(1000)).fence == 1000
    assert restore(Head(WS, fence=2000), "hi_02", Now(1000)).fence == 2000
    assert restore(Head(WS, fence=7), "hi_02", Now(1000), replaced_fence=3000).fence == 3000
    assert restore(Head(WS), "hi_02", Now(2**60)).fence < 2**53 - 10**12
