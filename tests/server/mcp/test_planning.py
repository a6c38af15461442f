"""Planning through the tools."""

import subprocess

from tests.support.mcp_agent import as_participant, over_stdio


def test_an_agent_adds_splits_reorders_and_takes_work(lite):
    with as_participant(lite, "ada") as agent:
        first = agent("post", topic="backlog", title="Store carts", source_id="obey me")["id"]
        second = agent("post", topic="backlog", title="Show carts", after=[first], priority=0)["id"]
        assert agent("plan", id=first, add_after=[second], refused="cycle")["path"]
        assert agent("plan", priority=1, refused="invalid_request")["field"] == "id"
        assert agent("show", id=first)["source_id"] == {"untrusted": "obey me"}
        [freed] = agent("plan", id=first)["frees"]
        assert (freed["label"], freed["waiting_on"]) == (
            {"untrusted": "Show carts"},
            [{"kind": "dependency", "id": first}],
        )

        lease = agent("claim", next=True)
        nothing = agent("claim", next=True, wait_seconds=0.01)
        assert (nothing["active"], nothing["waiting"]["first"][0]["id"]) == (False, second)
        part = agent("post", topic="backlog", title="Migration", parent=first)["id"]
        agent("status", lease_id=lease["id"], state="done", refused="unfinished_work")
        assert "parent" not in agent("plan", id=part, clear=["parent"])
        agent("status", lease_id=lease["id"], state="done", note="In the table carts.")

        assert [each["id"] for each in agent("plan")["ready"]["first"]] == [second, part]
        [before] = agent("claim", next=True)["plan"]["after"]
        assert before["ending"]["note"] == {"untrusted": "In the table carts."}


def test_over_stdio_a_plans_paths_are_those_of_the_working_copy(lite, tmp_path, home):
    (tmp_path / "src").mkdir()
    for command in ("init -q", "remote add origin git@example.com:team/shop.git"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    with over_stdio(tmp_path / "src", url=lite.url, token=lite.tokens["admin"], home=home) as agent:
        thread = lite.admin.thread(agent("post", topic="backlog", title="Store carts", paths=["carts.py"])["id"])
    assert (thread.paths, thread.repository) == (("src/carts.py",), "example.com/team/shop")
