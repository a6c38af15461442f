"""Telling the author of a refused reply that it may have been meant as a comment."""

import re

_BRIEF_WORDS = 25
_ASKS = re.compile(r"[?\uff1f](?!\w)")
_ADDRESSES = re.compile(r"(?<!\S)@\w")


def advice_on(reply: str, words: int) -> str | None:
    """A remark is brief, asks something, or speaks to someone. A wrong guess costs only this sentence."""
    comment = "If it is a remark and not a report of work, send it with `comment`, which is not judged."
    if _ASKS.search(reply):
        return f"{comment} If the work must wait for an answer, use `ask`."
    return (
        f"{comment} To answer a question, use `answer`." if words <= _BRIEF_WORDS or _ADDRESSES.search(reply) else None
    )
