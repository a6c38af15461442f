"""The fleet finishes its backlog, the ideal is right, and the checks can fail. Nothing here depends on speed."""

from dataclasses import replace

import pytest

from tests.bench.fleet import run
from tests.bench.fleet.agents import Fleet
from tests.bench.fleet.checks import Turn, violations
from tests.bench.fleet.graph import Piece, backlog, prerequisites
from tests.bench.fleet.ideal import ideal_seconds
from tests.bench.fleet.ready import time_listing

# A feature of two parts comes after piece 0, whose first holder vanishes.
FEATURE = [Piece(0.4, vanishes=(0.35,)), Piece(0.01, after=(0,)), Piece(0.01, parent=1), Piece(0.01, parent=1)]
IN_ORDER = [
    Turn("vanished", 0, 0, 2),
    Turn("a", 0, 3, 4, done=True),
    Turn("b", 2, 5, 7, done=True),
    Turn("c", 3, 5, 6, done=True),
    Turn("d", 1, 8, 9, done=True),
]


def test_a_part_needs_what_its_parent_comes_after_and_a_parent_needs_its_parts():
    assert prerequisites(FEATURE) == [set(), {0, 2, 3}, {0}, {0}]


@pytest.mark.parametrize(
    ("pieces", "agents", "seconds"),
    [
        ([Piece(1), Piece(1), Piece(2)], 2, 3),  # The oldest go first.
        ([Piece(1), Piece(1), Piece(2, priority=1)], 2, 2),
        ([Piece(1), Piece(1, after=(0,)), Piece(2, parent=1), Piece(3, parent=1)], 9, 1 + 3 + 1),
        ([Piece(4, vanishes=(0.5,))], 1, 3 + 4),
        ([Piece(4, vanishes=(2.5, 0.5))], 1, 2 + 3 + 3 + 4),  # The first holder last renewed at 2.
        ([Piece(4, vanishes=(0.5,)), Piece(2)], 1, 3 + 4),  # The replacement works while the lease runs out.
    ],
)
def test_the_ideal_takes_the_time_that_was_worked_out_by_hand(pieces, agents, seconds):
    assert ideal_seconds(pieces, agents, lease_seconds=3) == seconds


def test_an_ideal_without_leases_learns_of_a_crash_at_once():
    assert ideal_seconds([Piece(4, vanishes=(0.5,))], 1, lease_seconds=0) == 4.5


def test_a_seed_repeats_its_backlog_in_which_one_holder_in_twenty_vanishes():
    pieces = backlog(2000, seed=1)
    assert pieces == backlog(2000, seed=1) != backlog(2000, seed=2)
    vanishing = sum(len(piece.vanishes) for piece in pieces)
    assert vanishing / (vanishing + len(pieces)) == pytest.approx(0.05, abs=0.01)


def changed(lease, **changes):
    return [replace(turn, **changes) if turn.lease == lease else turn for turn in IN_ORDER]


@pytest.mark.parametrize(
    ("turns", "violation"),
    [
        (changed("vanished", done=True), "piece 0 was done 2 times"),
        (changed("d", done=False), "piece 1 was done 0 times"),
        (changed("a", began=1), "piece 0 was given out while it was held or done"),
        ([*IN_ORDER, Turn("e", 0, 10, 11)], "piece 0 was given out while it was held or done"),
        (changed("b", began=3.5), "piece 2 was given out before piece 0 was done"),
        (changed("d", began=6.5), "piece 1 was given out before piece 2 was done"),
    ],
)
def test_a_piece_that_is_done_twice_or_early_is_noticed_in_either_record(turns, violation):
    assert violations(FEATURE, IN_ORDER, IN_ORDER) == []
    assert f"by the agents, {violation}" in violations(FEATURE, turns, IN_ORDER)
    assert f"by the log, {violation}" in violations(FEATURE, IN_ORDER, turns)


def test_a_turn_that_the_log_lacks_is_noticed():
    assert violations(FEATURE, IN_ORDER, IN_ORDER[1:]) == ["the agents and the log differ on piece 0"]


def test_a_fleet_takes_over_from_a_holder_who_vanished_and_both_records_show_the_order(tmp_path):
    with Fleet(tmp_path / "home") as fleet:
        outcome = run.measure(fleet, FEATURE, agents=3, lease_seconds=1)
        logged = fleet.logged()
    assert outcome.violations == []
    assert (logged[0].piece, logged[0].done) == (0, False)
    another_plan = [FEATURE[0]._replace(after=(1,)), Piece(0.01), *FEATURE[2:]]
    assert violations(another_plan, fleet.turns, logged) == [
        f"by {whom}, piece 0 was given out before piece 1 was done" for whom in ("the agents", "the log")
    ]


@pytest.mark.usefixtures("cluster")
def test_a_short_run_on_two_postgres_nodes_is_correct_and_fails_if_its_target_is_missed(capsys, monkeypatch):
    monkeypatch.setattr(run, "TARGET", 0.01)
    assert run.main(["--on=postgres", "--seeds=1", "--agents=4", "--pieces=20", "--seconds=0.02", "--lease=1"]) == 1
    printed = capsys.readouterr().out
    assert "| MISSED" in printed
    assert "PostgreSQL, two nodes: " not in printed


@pytest.mark.parametrize(
    ("change", "well"), [({}, True), ({"seconds": 11.1}, False), ({"lost": 1}, False), ({"violations": ["x"]}, False)]
)
def test_a_slow_run_a_lost_lease_and_a_violation_are_each_a_miss(change, well):
    outcome = run.Outcome(seconds=10.9, ideal=10, nodes_cpu=1, agents_cpu=1, lost=0, violations=[])
    assert run.report({"sqlite": [outcome._replace(**change)]}, pieces=1) == well


@pytest.mark.parametrize("printed", ["", "Piece 1", "Piece 1\nPiece 4"])
def test_a_listing_that_is_short_or_holds_what_is_not_ready_is_not_timed(printed):
    assert time_listing(lambda: "Piece 1\nPiece 3", (), ready={1, 2, 3}, count=2) > 0
    with pytest.raises(SystemExit, match="did not list what is ready"):
        time_listing(lambda: printed, (), ready={1, 2, 3}, count=2)
