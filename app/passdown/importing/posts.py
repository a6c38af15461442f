"""The post and comments that an item becomes. Its authors and dates are quotations, and never the log's own."""

from collections import Counter
from hashlib import sha256

from msgspec import Struct

from passdown.importing.items import Comment, Item
from passdown_domain.artifacts.format import MAX_ARTIFACT_BYTES
from passdown_domain.conversation.rules import COMMENT_MAX
from passdown_domain.errors import Refusal, TooLarge
from passdown_domain.planning.plan import valid_source_id
from passdown_domain.secrets.scan import SecretDetected, refuse_secrets
from passdown_domain.text import normal_text, one_line
from passdown_domain.threads.rules import BODY_MAX, KEYWORD_MAX, KEYWORDS_MAX, TITLE_MAX, tidy_keywords

_EXCERPT_CHARACTERS = 4000
_CREDIT_CHARACTERS = 500


class Post(Struct, frozen=True):
    """`artifact` is the whole text, if that is too long for the `body`. `comments` are by their source ids."""

    title: str
    body: str
    keywords: tuple[str, ...]
    artifact: bytes | None
    comments: dict[str, str]


def post_of(item: Item, tracker: str) -> Post:
    """Raises what the server would, so that a dry run can say so and no secret leaves the machine."""
    valid_source_id(item.id)
    title, text = one_line(item.title, TITLE_MAX) or one_line(item.id, TITLE_MAX), _text(item, tracker)
    comments = _comments(item, tracker)
    _refuse_secrets(item, "\n".join([text, *comments.values()]))
    labels = tidy_keywords(map(one_line, item.labels))
    keywords = tuple(each for each in labels if len(each) <= KEYWORD_MAX)[:KEYWORDS_MAX]
    if len(text) <= BODY_MAX:
        return Post(title, text, keywords, None, comments)
    artifact = f"# {title}\n\n{text}\n".encode()
    if len(artifact) > MAX_ARTIFACT_BYTES:
        raise TooLarge(f"Its text has over {MAX_ARTIFACT_BYTES:,} bytes. Shorten it in {item.place}, and repeat.")
    pointer = f"The whole text is the artifact: `passdown resume {sha256(artifact).hexdigest()} --full`."
    return Post(title, f"{pointer}\n\n{text[:_EXCERPT_CHARACTERS]}…", keywords, artifact, comments)


def origin(item: Item, tracker: str) -> str:
    """The first line of the text."""
    return f"From {tracker}: {one_line(item.id)}{_credit(item.author, item.created)}."


def _text(item: Item, tracker: str) -> str:
    blocks = [origin(item, tracker)]
    if len(one_line(item.title)) > TITLE_MAX:
        blocks.append(item.title)
    for heading, text in item.sections.items():
        if text.strip():
            blocks += [f"## {heading}", text] if heading else [text]
    if item.record:
        blocks += [f"## As {tracker} had it", _indented(item.record, "    ")]
    return "\n\n".join(map(_tidy, blocks))


def _comments(item: Item, tracker: str) -> dict[str, str]:
    """Not every tracker gives a comment an id, so it is known by its words, and by how often they came before."""
    found: dict[str, str] = {}
    met: Counter[str] = Counter()
    for body in (part for comment in item.comments for part in _parts(comment, tracker)):
        met[body] += 1
        found[f"{sha256(body.encode(errors='replace')).hexdigest()[:32]}.{met[body]}"] = body
    return found


def _parts(comment: Comment, tracker: str) -> list[str]:
    """One that is too long becomes several."""
    credit = one_line(f"In {tracker}{_credit(comment.author, comment.at)}", _CREDIT_CHARACTERS - 20)
    text, room = _tidy(comment.text), COMMENT_MAX - _CREDIT_CHARACTERS
    starts = range(0, len(text), room)
    return [f"{credit}{', continued' if start else ''}:\n\n{text[start : start + room]}" for start in starts]


def _tidy(text: str) -> str:
    """A pasted log can hold a NUL, which no request may."""
    return normal_text(text).lstrip("\n").rstrip().replace("\0", "\\x00")


def _credit(author: str, at: str) -> str:
    return "".join(f', {word} "{one_line(value)}"' for word, value in (("by", author), ("dated", at)) if value)


def _indented(text: str, margin: str) -> str:
    return "\n".join(f"{margin}{line}".rstrip() for line in normal_text(text).strip("\n").split("\n"))


def _refuse_secrets(item: Item, text: str) -> None:
    """The parts come before the whole, to name the one that holds the secret."""
    parts = {
        "title": item.title,
        "list of labels": "\n".join(item.labels),
        **{f'section "{heading}"' if heading else "description": part for heading, part in item.sections.items()},
        **{f"comment {number}": each.text for number, each in enumerate(item.comments, 1)},
        "list of fields": item.record,
        "text": text,
    }
    for name, part in parts.items():
        try:
            refuse_secrets(part)
        except SecretDetected as found:
            raise Refusal(
                f"Its {name} holds what looks like a secret ({found.kind}) on line {found.line}, and history cannot "
                f"be erased. Put a placeholder such as <token> in its place ({item.place}), and run this again."
            ) from None
