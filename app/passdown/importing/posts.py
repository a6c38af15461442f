"""The post that an item becomes. Its authors and dates are quotations in the text, and never the log's own."""

from hashlib import sha256

from msgspec import Struct

from passdown.importing.items import Comment, Item
from passdown_domain.artifacts.format import MAX_ARTIFACT_BYTES
from passdown_domain.errors import Refusal, TooLarge
from passdown_domain.planning.plan import valid_source_id
from passdown_domain.secrets.scan import SecretDetected, refuse_secrets
from passdown_domain.text import normal_text, one_line
from passdown_domain.threads.rules import BODY_MAX, KEYWORD_MAX, KEYWORDS_MAX, TITLE_MAX, tidy_keywords

_EXCERPT_CHARACTERS = 4000


class Post(Struct, frozen=True):
    """`artifact` is the whole text, if that is too long for the `body`."""

    title: str
    body: str
    keywords: tuple[str, ...]
    artifact: bytes | None


def post_of(item: Item, tracker: str) -> Post:
    """Raises what the server would, so that a dry run can say so and no secret leaves the machine."""
    valid_source_id(item.id)
    title, text = one_line(item.title, TITLE_MAX) or one_line(item.id, TITLE_MAX), _text(item, tracker)
    _refuse_secrets(item, text)
    labels = tidy_keywords(map(one_line, item.labels))
    keywords = tuple(each for each in labels if len(each) <= KEYWORD_MAX)[:KEYWORDS_MAX]
    if len(text) <= BODY_MAX:
        return Post(title, text, keywords, None)
    artifact = f"# {title}\n\n{text}\n".encode()
    if len(artifact) > MAX_ARTIFACT_BYTES:
        raise TooLarge(f"Its text has over {MAX_ARTIFACT_BYTES:,} bytes. Shorten it in {item.place}, and repeat.")
    pointer = f"The whole text is the artifact: `passdown resume {sha256(artifact).hexdigest()} --full`."
    return Post(title, f"{pointer}\n\n{text[:_EXCERPT_CHARACTERS]}…", keywords, artifact)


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
    if item.comments:
        blocks += [f"## Comments in {tracker}", *map(_comment, item.comments)]
    if item.record:
        blocks += [f"## As {tracker} had it", _indented(item.record, "    ")]
    # A pasted log can hold a NUL, which no request may.
    return "\n\n".join(normal_text(block).lstrip("\n").rstrip() for block in blocks).replace("\0", "\\x00")


def _comment(comment: Comment) -> str:
    return f"A comment{_credit(comment.author, comment.at)}:\n\n{_indented(comment.text, '> ')}"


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
