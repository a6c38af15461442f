"""The log as its readers saw it: gapless, append-only, replayable, and untouched by those who only read."""

from base64 import b64decode
from hashlib import sha256


def check(history):
    for rule in (_gapless, _append_only, _read_only, _replayable):
        yield from rule(history)


def _gapless(history):
    for reader, events in {"the final log": history.log, **history.followed}.items():
        for expected, event in enumerate(events, 1):
            if event["seq"] != expected:
                yield "gapless", f"{reader} has event {event['seq']} where {expected} should be"
                break


def _append_only(history):
    """What readers saw during the run, events and roots, must still be so at its end."""
    final = {event["seq"]: event for event in history.log}
    for reader, events in history.followed.items():
        for event in events:
            # Some content is not for a reader, and the final log is read by an admin.
            kept = final.get(event["seq"], {})
            if event != (kept if event["content"] else kept | {"content": None}):
                yield "append-only", f"event {event['seq']} is no longer what {reader} saw"
    roots = dict(enumerate(_roots(history.leaves), 1))
    for each in history.exchanges:
        if each.kind == "checkpoint" and each.succeeded:
            _, size, root, *_ = each.answer["text"].split("\n")
            if roots.get(int(size)) != b64decode(root):
                yield "append-only", f"the checkpoint of size {size} is not of the final log"


def _roots(leaves):
    """The RFC 6962 root after each leaf."""
    peaks = []
    for size, leaf in enumerate(leaves, 1):
        peaks.append(sha256(b"\0" + leaf).digest())
        while len(peaks) > size.bit_count():
            peaks[-2:] = [sha256(b"\1" + peaks[-2] + peaks[-1]).digest()]
        root = peaks[-1]
        for peak in peaks[-2::-1]:
            root = sha256(b"\1" + peak + root).digest()
        yield root


def _read_only(history):
    resumers = {each.client for each in history.exchanges if each.kind in ("discover", "resume")}
    for event in history.log:
        if event["actor"] in resumers:
            yield "read-only-resume", f"{event['actor']} only reads, and is the actor of event {event['seq']}"


def _replayable(history):
    if history.replay:
        yield "replayable", history.replay
