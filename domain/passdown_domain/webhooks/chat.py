"""A message as Slack and Discord take it. Users' text can ping nobody there, and cannot pass for a link of ours."""

import html
import re
from collections.abc import Callable
from urllib.parse import quote

from msgspec import Struct

from passdown_domain.text import one_line, printable

_SLACK_SECTION, _DISCORD_MESSAGE = 3000, 2000
_LINE_ROOM, _LINES_MAX = 400, 20
_SUPPRESS_EMBEDS = 4
_EVERYONE = re.compile("@(?=everyone|here|channel)", re.IGNORECASE)
_MARKDOWN = re.compile(r"[\\*_~`|\[\]<>#]|:(?=/)|^ *[-+]", re.MULTILINE)


class ChatMessage(Struct, frozen=True):
    """`summary` says what happened to the work called `label`, and `text` is what the actor wrote."""

    summary: str
    url: str
    label: str = ""
    text: str = ""
    options: tuple[str, ...] = ()


def slack_body(message: ChatMessage) -> dict[str, object]:
    """Slack shows the blocks, and uses `text` for notifications."""
    heading = "\n".join(_fitted(each, _for_slack, _LINE_ROOM) for each in _heading(message))
    said = _fitted("\n".join([_excerpt(message), _options(message)]).strip(), _quoted_for_slack, _SLACK_SECTION)
    parts, link = list(filter(None, (heading, said))), _for_slack(_link(message))
    texts = [{"type": "plain_text", "text": part, "emoji": False} for part in parts]
    texts += [{"type": "mrkdwn", "text": f"<{link}|Open in Passdown>", "verbatim": True}]
    return {
        "text": "\n".join([*parts, link]),
        "blocks": [{"type": "section", "text": text} for text in texts],
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def discord_body(message: ChatMessage) -> dict[str, object]:
    heading = "\n".join(_fitted(each, _for_discord, _LINE_ROOM) for each in _heading(message))
    options = _fitted(_options(message), _quoted_for_discord, _LINE_ROOM)
    link = f"[Open in Passdown](<{_link(message)}>)"
    room = _DISCORD_MESSAGE - _length(f"{heading}\n\n{options}\n{link}")
    parts = heading, _fitted(_excerpt(message), _quoted_for_discord, room), options, link
    return {"content": "\n".join(filter(None, parts)), "allowed_mentions": {"parse": []}, "flags": _SUPPRESS_EMBEDS}


def _heading(message: ChatMessage) -> list[str]:
    return [one_line(message.summary), *([f"“{one_line(message.label)}”"] if message.label else [])]


def _excerpt(message: ChatMessage) -> str:
    lines = [printable(line) for line in message.text.splitlines() if line.strip()]
    return "\n".join(lines[:_LINES_MAX]) + (" …" if lines[_LINES_MAX:] else "")


def _options(message: ChatMessage) -> str:
    return f"Options: {one_line(' / '.join(message.options))}" if message.options else ""


def _link(message: ChatMessage) -> str:
    return quote(message.url, safe=":/#?=&%[]")


def _for_slack(text: str) -> str:
    return html.escape(_silenced(text), quote=False)


def _for_discord(text: str) -> str:
    return _MARKDOWN.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", _silenced(text))


def _quoted_for_slack(text: str) -> str:
    return "\n".join(f"│ {line}" for line in _for_slack(text).splitlines())


def _quoted_for_discord(text: str) -> str:
    return "\n".join(f"> {line}" for line in _for_discord(text).splitlines())


def _silenced(text: str) -> str:
    """Both formats already tell the service not to ping. A bridge that passes the text on may not."""
    return _EVERYONE.sub("@\N{ZERO WIDTH SPACE}", text)


def _fitted(text: str, escape: Callable[[str], str], room: int) -> str:
    """Cut before escaping, so that no escape is cut in two."""
    while (length := _length(escaped := escape(text))) > room and len(text) > 1:
        text = text[: max(0, len(text) * room // length - 1)] + "…"
    return escaped


def _length(text: str) -> int:
    """In units of UTF-16, which is the strictest way in which a service may count."""
    return len(text.encode("utf-16-le")) // 2
