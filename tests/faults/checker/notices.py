"""The checker's model of notices, held against the inboxes and the webhooks.

It knows the notices that the backlog's traffic gives, and so all those of the clients who read an inbox.
"""

from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate

from tests.faults.checker.plans import Backlog, finishes

_DECISIONS = {"approve": "approved", "request_changes": "changes_requested"}


def check(history):
    owed = _owed(history.log)
    yield from _inboxes(history.exchanges, owed)
    for name, webhook in history.webhooks.items():
        wanted = {seq: kind for seq, kind in owed[webhook.participant].items() if kind in (webhook.kinds or [kind])}
        for problem in _deliveries(webhook.arrivals, wanted, history.acknowledged_through()):
            yield "delivered", f"the webhook {name} {problem}"


def _owed(log):
    """Each participant's notices, as their kinds by `seq`. Those of the workspace stand under None."""
    owed, backlog = defaultdict(dict), Backlog()
    for event, name in backlog.follow(log):
        if notice := _notice(event, backlog.pieces.get(name)):
            kind, *concerned = notice
            for who in {None, *concerned} - {event["actor"]}:
                owed[who][event["seq"]] = kind
    return owed


def _notice(event, piece):
    """Its kind, and whom it concerns."""
    data = event["data"]
    match event["type"]:
        case "lease.expired":
            return "lease_lost", data["holder"]
        case _ if not piece:
            return None
        case "lease.granted" if piece.lost and piece.holder != event["actor"]:
            return "taken_over", piece.holder
        case "lease.status" if finishes(event):
            return "done", piece.author
        case "question.asked":
            return "question", data["to"] or piece.author
        case "question.answered":
            return "answer", piece.questions.get(data["question_id"]), piece.author, piece.holder_at(event)
        case "thread.submitted":
            return "review_requested", data["to"] or piece.author
        case "thread.reviewed":
            return _DECISIONS[data["decision"]], piece.submitter, piece.author
    return None


def _highest(times_and_seqs):
    """A function that gives the highest `seq` of those before a time."""
    ordered = sorted(times_and_seqs)
    highest = [0, *accumulate((seq for _, seq in ordered), max)]
    return lambda time: highest[bisect_left(ordered, (time,))]


def _inboxes(exchanges, owed):
    """A page has just the notices after the last acknowledgement. One with no sure answer may or may not count."""
    written = _highest((each.ended, each.answer["seq"]) for each in exchanges if each.acknowledged)
    pages = [each for each in exchanges if each.kind == "inbox" and each.succeeded]
    for who in {page.client for page in pages}:
        acks, ids = [each for each in exchanges if each.kind == "ack" and each.client == who], {}
        surely_read = _highest((each.ended, each.request["seq"]) for each in acks if each.succeeded)
        perhaps_read = _highest((each.sent, each.request["seq"]) for each in acks)
        for page in (page for page in pages if page.client == who):
            shown = surely_read(page.sent)
            for notice in page.answer["items"]:
                seq = notice["seq"]
                if seq <= shown:
                    yield "told-once", f"{page.key} shows notice {seq} again, or out of order"
                if owed[who].get(seq) != notice["kind"]:
                    yield "told-once", f"{page.key} shows notice {seq} as {notice['kind']}, which {who} is not owed"
                if ids.setdefault(seq, notice["id"]) != notice["id"]:
                    yield "told-once", f"{page.key} shows notice {seq} under another id"
                shown = max(shown, seq)
            start, end = perhaps_read(page.ended), shown if page.answer["next"] else max(shown, written(page.sent))
            unread = {seq for seq in owed[who] if start < seq <= end}
            for seq in unread - {notice["seq"] for notice in page.answer["items"]}:
                yield "told-once", f"{page.key} leaves out notice {seq}"


def _deliveries(arrivals, wanted, through):
    """A message may come again at any time, but none comes before all the earlier ones are taken."""
    waiting, ids, seqs = sorted(wanted, reverse=True), {}, {}
    taken = set()
    for arrival in arrivals:
        seq, id_ = arrival["seq"], arrival["id"]
        if wanted.get(seq) != arrival["kind"]:
            yield f"sent {seq} as {arrival['kind']}, which is no notice of its"
        if ids.setdefault(seq, id_) != id_ or seqs.setdefault(id_, seq) != seq:
            yield f"has no id of its own for notice {seq}"
        if waiting and waiting[-1] < seq:
            yield f"sent notice {seq} before {waiting[-1]} was taken"
        if arrival["taken"]:
            taken.add(seq)
        while waiting and waiting[-1] in taken:
            waiting.pop()
    if waiting and waiting[-1] <= through:
        yield f"never delivered notice {waiting[-1]}"
