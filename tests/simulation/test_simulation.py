"""A short run of the simulation, and proof that it repeats, that it meets what it checks, and that it can fail."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from tests.simulation.checker.tally import Tally
from tests.simulation.episode import FAULTS, run_episode
from tests.simulation.planted import CAUGHT_AS

ROOT = Path(__file__).parents[2]
_SEEDS = range(10)  # A change to the product changes what a seed does, so no test counts on one. Most need one or two.
_SHOW_AT_THE_END = ("withdrawal-erases", "projection-reads-the-clock", "waiters-never-woken")


@pytest.fixture(scope="module")
def play():
    """An episode patches time and chance for its whole process, where other tests' servers may be running."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        yield lambda *arguments: process.submit(run_episode, *arguments).result()


def python(*arguments):
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)


def test_a_short_run_keeps_every_guarantee_and_meets_the_hard_cases(play):
    waits = ("dependency", "child", "date", "question", "review", "paths", "blocked", "withdrawn")
    cases = [
        *(f"more urgent work held back: {each}" for each in waits),
        "`next` had nothing to give",
        "commit with the writes of several participants",
        "retry of a write that was carried out",
        "task builds on another's fact",
        "task cites another's fact",
        "unknown outcome, carried out",
        "unknown outcome, not carried out",
        "waiter served before a later one that it conflicts with",
    ]
    wanted = {("cases", each) for each in cases} | {("faults", each) for each in FAULTS}
    wanted |= {("notices", each) for each in ("lease_lost", "taken_over", "stranded", "answer", "approved")}
    total = Tally()
    for seed in _SEEDS:
        tally = play(seed, 1500).tally
        assert tally.violations == [], f"seed {seed}"
        total.counts += tally.counts
        if seed and wanted <= total.counts.keys():  # An odd seed has two nodes.
            break
    assert wanted - total.counts.keys() == set()


@pytest.mark.parametrize(("plant", "guarantee"), CAUGHT_AS.items())
def test_a_planted_fault_is_caught_under_the_name_of_its_guarantee(play, plant, guarantee):
    operations = 100 if plant in _SHOW_AT_THE_END else 3000  # An episode stops at its first violation.
    found = (each.guarantee for seed in _SEEDS for each in play(seed, operations, plant).tally.violations)
    assert guarantee in found


def test_every_guarantee_has_a_planted_fault():
    table = (ROOT / "docs/architecture.md").read_text().partition("## Guarantees")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| ([a-z-]+) \|", table, re.MULTILINE)) - {"name"} == set(CAUGHT_AS.values())


def test_the_command_reports_a_violation_and_its_seed_repeats_it_in_another_process(play):
    options = "--seed 1 --operations 1 --faults 0 --episode 200 --plant projection-reads-the-clock"
    ran = python("-m", "tests.simulation.run", *options.split())
    same, other = (play(seed, 200, "projection-reads-the-clock") for seed in (1, 3))
    assert ran.returncode == 1, ran.stderr
    assert f"To repeat this episode: make simulate ARGS='{options}'" in ran.stdout
    assert f"seed 1: root {same.root[:16]}, {same.tally.total('operations'):,} operations" in ran.stdout
    assert other.root != same.root


def test_the_checker_imports_nothing_from_the_product():
    loaded = python("-c", "import sys, tests.simulation.checker.checker; print(*sys.modules)").stdout.split()
    assert "tests.simulation.checker.notices" in loaded
    assert [name for name in loaded if name.startswith("passdown")] == []
