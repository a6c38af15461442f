"""Who must be told of what, by the table in docs/inbox.md: told-once."""

from collections import defaultdict

from tests.simulation.checker.leases import GRANTS

_TO_THE_HOLDER = {
    "lease.declined": "offer_declined",
    "lease.handed_over": "offer_accepted",
    "lease.expired": "lease_lost",
    "lease.revoked": "lease_lost",
}
_TO_AUTHOR_AND_HOLDER = {"thread.commented": "comment", "thread.replied": "reply", "thread.superseded": "superseded"}
_TO_THE_ADDRESSEE = {"question.asked": "question", "thread.submitted": "review_requested"}


class Notices:
    """`unread` has each participant's notices past their acknowledgement, each as its `seq` and its kind."""

    def __init__(self, work, leases, tally):
        self._work, self._leases, self._tally = work, leases, tally
        self._unread, self._read_through, self._dead_ends = defaultdict(list), defaultdict(int), set()

    def reasons(self, event):
        """Each kind with each name, the weightiest first. This comes before the models have the event."""
        mentioned = [("mention", name) for name in event.data.get("mentions", ())]
        if "thread_id" in event.data and event.type != "thread.posted":
            told = list(self._of_thread(event, self._work.threads[event.data["thread_id"]]))
            return mentioned + told if event.type == "thread.commented" else told + mentioned
        if event.type in GRANTS:
            return [("taken_over", lost.holder) for lost in self._taken_over(event.data)]
        return list(self._of_lease(event, self._leases.all[event.data["lease_id"]])) if "lease_id" in event.data else []

    def _of_thread(self, event, thread):
        data, both = event.data, (thread.author, thread.holder_at(event.at))
        if kind := _TO_AUTHOR_AND_HOLDER.get(event.type):
            names = both
        elif kind := _TO_THE_ADDRESSEE.get(event.type):
            names = [data["to"] or thread.author]
        elif event.type == "question.answered":
            kind, names = "answer", [data["asker"], *both]
        elif event.type == "thread.reviewed":
            kind = "approved" if data["decision"] == "approve" else "changes_requested"
            names = [data["submitter"], thread.author]
        elif event.type == "thread.reopened":
            kind, names = "reopened", [thread.author, thread.status and thread.status.actor]
        else:
            kind, names = data.get("state"), [thread.author] if event.type == "thread.closed" else []
        return ((kind, name) for name in names if name)

    def _of_lease(self, event, lease):
        state = event.data.get("state")
        if event.type in _TO_THE_HOLDER:
            yield _TO_THE_HOLDER[event.type], lease.holder
        elif event.type == "lease.offered":
            yield "offer", event.data["to"]
        elif state in ("done", "abandoned", "blocked"):
            yield from ((state, it.author) for it in self._work.under(lease) if it.state not in (state, "superseded"))

    def _taken_over(self, grant):
        for resource in grant["resources"]:
            last = self._leases.last_on.get(resource)
            if last and last.ending.type in ("lease.expired", "lease.revoked"):
                first = not any(resource in each.grant["resources"] for each in self._leases.unended.values())
                if grant["mode"] == "exclusive" or (last.grant["mode"] == "exclusive" and first):
                    yield last

    def tell(self, event, reasons, plans_changed):
        """This comes after the models have the event."""
        if plans_changed:
            before, self._dead_ends = self._dead_ends, self._work.dead_ends()
            reasons = [("stranded", thread.author) for thread, _ in self._dead_ends - before] + reasons
        for name, kind in {name: kind for kind, name in reversed(reasons) if name != event.actor}.items():
            self._unread[name].append((event.seq, kind))
        if event.type == "inbox.acknowledged":
            self._read_through[event.actor] = through = event.data["through"]
            for seq, kind in self._unread[event.actor]:
                self._tally.count("notices", kind, seq <= through)
            self._unread[event.actor] = [each for each in self._unread[event.actor] if each[0] > through]

    def check_page(self, attempt):
        """It is exactly the first of the unread. So a notice comes until it is acknowledged, and never after."""
        given = [(each["seq"], each["kind"]) for each in attempt.answer["items"]]
        due = self._unread[attempt.operation.actor][: attempt.operation.request["limit"]]
        if given != due:
            self._tally.violated("told-once", f"{attempt} has the notices {given}, and due are {due}")

    def check_acknowledged(self, attempt):
        through, asked = self._read_through[attempt.operation.actor], attempt.operation.request["seq"]
        if through < asked:
            self._tally.violated("durable", f"{attempt} was acknowledged, and is not in the log")
        elif through > asked and not attempt.carried_out:
            self._tally.violated("told-once", f"{attempt} marks as read what comes after event {asked}")

    def check_all_read(self):
        for name, unread in self._unread.items():
            if unread:
                self._tally.violated("told-once", f"{name} was never told of {unread[:5]}")
