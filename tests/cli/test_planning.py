"""Planning and taking work at the command line."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from passdown.cli.support.times import parse_when
from tests.support.cli import Cli
from tests.support.texts import HANDOFF


@pytest.fixture
def lead(lite, tmp_path, monkeypatch):
    """The lead's commands, run in a subfolder of a clone."""
    (tmp_path / "src/carts").mkdir(parents=True)
    for command in ("init -q", "remote add origin git@example.com:team/shop.git"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path / "src")
    return Cli(lite, "lead")


def test_three_agents_do_a_planned_feature_in_order_and_nobody_unblocks_anything(lite, lead):
    def add(title, *flags):
        return lead.json("add", title, *flags)["id"]

    schema = add("Schema", "--path", "carts")
    store = add("Store", "--after", schema[:10], "--path", "carts/store.py")
    api = add("API", "--after", schema, "--path", "carts")
    page = add("Page", "--after", store, "--after", api)
    docs = add("Docs", "--after", api, "--priority", "4")
    add("Release", "--after", page, "--after", docs)
    add("Tidy", "--priority", "3")
    add("Urgent bug", "--priority", "0")
    assert [each["label"] for each in lead.json("ready")["items"]] == ["Urgent bug", "Schema", "Tidy"]

    def work(agent):
        while not agent.outlook().summary.startswith("All done"):
            if (lease := agent.claim_next(wait_seconds=0.2)) is None:
                continue
            if lease.plan.label == "Page" and not agent.threads(parent=page).items:
                for half in ("List", "Total"):
                    agent.add(half, parent=page)
                agent.release(lease)
            else:
                agent.status(lease, "done")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, [lite.join(name) for name in ("ada", "bo", "cy")]))

    threads = {each.id: each for each in lite.admin.threads().items}
    done, given = set(), []
    for event in lite.events(type="lease."):
        thread = threads[event.data["resources"][0].removeprefix("thread:")]
        if event.type == "lease.granted":
            given.append(thread.label)
            assert done >= set(thread.after)
            assert event.data["resources"][1:] == [f"path:{each}" for each in thread.paths]
        elif event.type == "lease.status":
            done.add(thread.id)
    assert (threads[api].paths, threads[api].repository) == (("src/carts/**",), "example.com/team/shop")
    assert (given[0], len(done)) == ("Urgent bug", 10)
    assert sorted(given) == sorted(["Page", *(each.label for each in threads.values())])
    assert lead("next", status=1).stdout == "All done: there is no unfinished work.\n"


def test_plan_shows_the_tree_and_next_says_why_it_has_nothing(lead):
    epic = lead.json("add", "Saved carts")["id"]
    first = lead.json("post", HANDOFF, "--title", "Store \x1b[2J", "--parent", epic, "-p", "1")["id"]
    second = lead.json("add", "Show", "--parent", epic, "--after", first)["id"]
    shown = lead("plan", first).stdout
    assert shown.startswith(f"{epic}  P2  waiting  Saved carts\n  {first}  P1  ready    Store \\x1b[2J\n")
    assert f"Finishing it would free:\n  {second}  P2  waiting  Show" in shown
    assert "It is not ready." in lead("plan", second).stdout

    assert "Store" in lead("next", "--wait").stdout
    said = lead("next", status=1).stdout
    assert ("Held (1):" in said, f"(on {first}, until it is done)" in said) == (True, True)
    lead("status", "abandoned", "The vendor does it.")
    assert f"passdown plan {second} --not-after {first}" in lead("plan", second).stdout
    assert "  | The vendor does it." in lead("show", second).stdout
    assert "It is ready." in lead("plan", second, "--not-after", first).stdout


@pytest.mark.parametrize("by_its_holder", [False, True])
def test_abandoning_a_parent_names_the_work_that_stays_in_the_queue(lead, by_its_holder):
    epic = lead.json("add", "Epic")["id"]
    kid, done = (lead.json("add", title, "--parent", epic)["id"] for title in ("Kid", "Done"))
    assert lead("close", done).stderr == ""
    if by_its_holder:
        lead("claim", epic)
    said = (lead("status", "abandoned") if by_its_holder else lead("close", epic, "--abandoned")).stderr
    assert ("stays in the queue" in said, kid in said, done in said) == (True, True, False)
    assert f"Its parent {epic} is abandoned" in lead("add", "Late", "--parent", epic).stderr
    assert f"Its parent {done} is done" in lead("plan", kid, "--parent", done).stderr


def test_a_split_piece_comes_back_with_how_its_parts_ended(lead):
    lead("add", "Older")
    piece = lead.json("add", "Piece", "-p", "0", "-k", "Sp")["id"]
    lead("add", "Easy", "--parent", piece, "-p", "0")
    assert "Its parent has priority 0" in lead("add", "Hard", "--parent", piece, "-k", "sp").stderr
    assert "(Easy)" in lead("plan", piece).stdout
    assert [each["id"] for each in lead.json("list", "--state", "waiting")["items"]] == [piece]
    assert "Easy" in lead("next").stdout
    lead("status", "done", "In carts.py.")
    assert "Hard" in lead("next", "-k", "sp").stdout
    lead("status", "abandoned", "Impossible.")
    for command in (["next"], ["show", piece], ["resume", piece]):
        said = lead(*command).stdout
        assert all(part in said for part in ("(done): Easy", "| In carts.py.", "(abandoned): Hard", "| Impossible."))


def test_next_names_the_holder_of_a_path_and_a_way_round_withdrawn_work(lead):
    parent = lead.json("add", "Parent", "--path", "carts")["id"]
    kid = lead.json("add", "Kid", "--parent", parent)["id"]
    later = lead.json("add", "Later", "--after", kid, "--path", "carts/a.py")["id"]
    lead("withdraw", kid)
    assert f"passdown plan {kid} --no-parent" in lead("plan", parent).stdout
    for line in lead("next", status=1).stdout.splitlines()[-2:]:
        lead(*line.partition("passdown ")[2].split())
    assert [each["id"] for each in lead.json("ready")["items"]] == [parent, later]
    lead("next")
    assert "(src/carts/a.py, by lead until" in lead("next", status=1).stdout


def test_the_log_says_what_a_plan_became(lead):
    thread = lead.json("add", "Thread", "-p", "0", "--path", "a")["id"]
    lead("plan", thread, "-p", "2", "--not-before", "2040-01-01", "-k", "x,y")
    lead("plan", thread, "--no-date")
    said = lead("log", "--type", "thread.planned").stdout
    assert all(part in said for part in ("priority 2, not before 2040-01-01", "keywords x y", "not before none"))


def test_each_flag_of_a_plan_has_an_opposite(lead):
    parent, thread = (lead.json("add", title)["id"] for title in ("Parent", "Thread"))
    names = ("parent", "not_before", "paths", "keywords")
    changed = lead.json("plan", thread, "--parent", parent, "--not-before", "2040-01-01", "--path", "a", "-k", "x,y")
    assert all(changed[name] for name in names)
    assert [each["id"] for each in lead.json("list", "-k", "y", "--not-ready")["items"]] == [thread]
    cleared = lead.json("plan", thread, "--no-parent", "--no-not-before", "--no-paths", "--no-keywords")
    assert not any(cleared[name] for name in names)
    assert "Give one of them" in lead("plan", thread, "--parent", parent, "--no-parent", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("in 2h", "2026-03-02 14:00"),
        ("3d", "2026-03-05 12:00"),
        ("9:00 utc", "2026-03-03 09:00"),
        ("14:00 utc", "2026-03-02 14:00"),
        ("tomorrow 9am utc", "2026-03-03 09:00"),
        ("monday 9:00 utc", "2026-03-09 09:00"),
        ("friday 9:00 utc", "2026-03-06 09:00"),
    ],
)
def test_a_time_to_start_means_its_next_occurrence(typed, meant):
    monday_noon = datetime(2026, 3, 2, 12, tzinfo=UTC)
    assert parse_when(typed, monday_noon, ahead=True) == datetime.fromisoformat(f"{meant}Z")
