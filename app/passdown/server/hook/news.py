"""What goes into an agent's context: the brief, or the notices that it has not been handed yet."""

from collections.abc import Iterator

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.inbox.brief import BYTES_MAX, brief_of
from passdown.server.features.inbox.notices import present_notices
from passdown.server.features.inbox.projection import Stored, latest_of_kinds, read_position, stored_after
from passdown.server.hook.messages import Bookmark, Guidance, News
from passdown.wire.briefing import UNTRUSTED, brief_text, headline
from passdown.wire.inbox import Notice
from passdown_domain.access import Caller
from passdown_domain.inbox.reading import COUNTED_MAX
from passdown_domain.text import one_line, quoted

_HEADING = f"Passdown has news for {{}}. {UNTRUSTED}"
_LOST = "Lease {} has ended, so the work under it is no longer yours unless you claim it again."
_FOOTER = "These stay unread until `passdown inbox --ack`, or the tool `inbox` with ack, marks them."
_MORE = "More will follow."
_FIT_AT_MOST, _ONE_NOTICE_BYTES = 30, 2000
# The text of the other kinds may be the start of a handoff, which is read only when the user asks.
_WITH_A_NOTE = ("blocked", "done", "abandoned", "lease_lost")


def tell(view: ReadView, caller: Caller, wanted: News) -> Guidance:
    name, mark = caller.name, wanted.bookmark
    if max([mark.through, *mark.also]) > view.seq:  # The log was restored from a backup.
        mark = Bookmark()
    through, told = max(mark.through, read_position(view, name)), set(mark.also)
    following = stored_after(view, name, through, len(told) + _FIT_AT_MOST + 1)
    losses = latest_of_kinds(view, name, ("lease_lost",), through, COUNTED_MAX) if following else []
    # A lost lease must not wait behind other news.
    new = list({each.seq: each for each in (*losses, *following) if each.seq not in told}.values())
    text, shown = _brief(view, caller, new) if wanted.brief else _notices(view, name, new)
    told |= shown
    for each in following:
        if each.seq not in told:
            break
        through = each.seq
    return Guidance(
        text=text, bookmark=Bookmark(through=through, also=tuple(sorted(seq for seq in told if seq > through)))
    )


def _brief(view: ReadView, caller: Caller, new: list[Stored]) -> tuple[str | None, set[int]]:
    """Work that is merely ready is no reason to speak: whether to take some is for the user to say."""
    brief = brief_of(view, caller)
    if not (brief.lost_count or brief.lease_count or brief.unread_count or brief.awaiting_count):
        return None, set()
    lost = {each.id for each in brief.lost}
    shown = {each.seq for each in brief.inbox} | {each.seq for each in new if each.notice.lease_id in lost}
    return f"Passdown's brief. {brief_text(brief)}", shown


def _notices(view: ReadView, name: str, new: list[Stored]) -> tuple[str | None, set[int]]:
    heading, shown = _HEADING.format(name), dict[int, str]()
    room = BYTES_MAX - len(f"{heading}\n{_MORE} {_FOOTER}".encode())
    for notice in present_notices(view, new[:_FIT_AT_MOST], name):
        text = "\n".join(_lines(notice)).encode()[:_ONE_NOTICE_BYTES].decode(errors="ignore")
        if (room := room - len(text.encode()) - 1) < 0:
            break
        shown[notice.seq] = text
    footer = f"{_MORE} {_FOOTER}" if len(shown) < len(new) else _FOOTER
    return "\n".join([heading, *shown.values(), footer]) if shown else None, set(shown)


def _lines(notice: Notice) -> Iterator[str]:
    yield f"#{notice.seq} {headline(notice)}"
    if notice.kind == "lease_lost":
        yield _LOST.format(notice.lease_id)
    if notice.text and (notice.comment_id or notice.kind in _WITH_A_NOTE):
        yield quoted(one_line(f"{notice.actor}: {notice.text}"))
    yield from (quoted(f"- {one_line(each)}") for each in notice.options)
