"""Clients that plan work, carry it out and review it."""

from collections import deque

from tests.faults.traffic.client import Client, lease_of

LEADS = ("lead-0", "lead-1")
_OPEN_MAX = 12
_REST = 0.4
_UNSENT_MAX = 30  # A webhook sends at most 20 messages a second, and the run has to wait for the last.


class Member(Client):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._acknowledged = 0

    def catch_up(self):
        """Deal with a page of the inbox, and then acknowledge it."""
        notices = self.read("inbox", "/api/inbox?limit=20").answer.get("items")
        if notices and all(map(self.deal_with, notices)) and notices[-1]["seq"] > self._acknowledged:
            self._acknowledged = notices[-1]["seq"]
            self.write("ack", {"seq": self._acknowledged}, path="/api/inbox/ack")

    def deal_with(self, notice):
        """Returns whether that is surely done."""
        return True


class Lead(Member):
    """Keeps the backlog filled, answers questions and reviews submissions."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._told = deque([0], _UNSENT_MAX)

    def step(self):
        self.catch_up()
        sent = self.world.history.webhooks["team"].arrivals
        if self._told[0] <= (sent[-1]["seq"] if sent else 0):
            self._plan()
        self.world.stopping.wait(_REST)

    def _plan(self):
        listed = self.read("threads", f"/api/threads?topic=backlog&state=open&limit={_OPEN_MAX}")
        if not listed.succeeded or len(unfinished := [each["id"] for each in listed.answer.pop("items")]) == _OPEN_MAX:
            return
        after = self.random.sample(unfinished, min(len(unfinished), self.random.randint(0, 2)))
        piece = {"title": self.new_key(), "priority": self.random.randint(0, 4), "after": after}
        if (others := [each for each in unfinished if each not in after]) and self.random.random() < 0.3:
            piece["parent"] = self.random.choice(others)
        self.write("add", piece, path="/api/topics/backlog/posts")

    def deal_with(self, notice):
        self._told.append(notice["seq"])
        if not notice["open"]:
            return True
        if notice["kind"] == "question":
            path = f"/api/questions/{notice['comment_id']}/answer"
            return not self.write("answer", {"body": self.new_key()}, path=path).unsure
        decided = self._review(notice, self.random.choice(["approve", "approve", "request_changes"]))
        if decided.answer.get("code") == "unfinished_work":
            decided = self._review(notice, "request_changes")
        return not decided.unsure

    def _review(self, notice, decision):
        review = {"decision": decision, "body": self.new_key(), "submission_id": notice["comment_id"]}
        return self.write("review", review, path=f"/api/threads/{notice['thread_id']}/review")


class Agent(Member):
    """Takes the next piece. It finishes it, submits it, asks about it, or vanishes."""

    def step(self):
        self.catch_up()
        wanted = {"topic": "backlog", "ttl_seconds": self.marked(2), "wait_seconds": 1}
        if lease := lease_of(self.write("next", wanted, path="/api/leases/next")):
            self._work(lease)

    def _work(self, lease):
        desk = lease_of(self.write("claim", {"resources": [f"name:{self.new_key()}"], "ttl_seconds": self.marked(1)}))
        renewal = {"ids": [each["id"] for each in (lease, desk) if each], "ttl_seconds": self.marked(2)}
        self.write("renew_many", renewal, path="/api/leases/renew")
        to = self.random.choice([None, *LEADS])
        match self.random.choices(["done", "submit", "ask", "vanish"], [3, 3, 2, 1])[0]:
            case "done":
                ended = self.write("status", {"state": "done", "note": self.new_key()}, lease["id"]).succeeded
            case "submit":
                ended = self.write("submit", {"to": to, "note": self.new_key()}, lease["id"]).succeeded
            case "ask":
                thread = lease["resources"][0].removeprefix("thread:")
                self.write("ask", {"to": to, "body": self.new_key()}, path=f"/api/threads/{thread}/questions")
                ended = self.random.random() < 0.3  # It then holds the piece while the answer comes.
            case "vanish":
                return
        for held in filter(None, [desk] if ended else [lease, desk]):
            self.write("release", {}, held["id"])
