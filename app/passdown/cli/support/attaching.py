"""`passdown post --attach`: a long note becomes an artifact, and its most telling sentences the post."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from passdown import Client
from passdown.local.create import compose, note_input
from passdown.local.places import read_input, repository_root
from passdown_domain.artifacts.excerpt import excerpt
from passdown_domain.artifacts.format import ATTACHED_NOTE, CONTRACT
from passdown_domain.artifacts.note import uncoloured
from passdown_domain.artifacts.orientation import publishable
from passdown_domain.artifacts.payload import MAX_INPUT_BYTES
from passdown_domain.rubric.words import count_words
from passdown_domain.text import normal_text, one_line
from passdown_domain.threads.rules import TITLE_MAX

_WORDS_MAX = 400  # Also where the topic allows more, since the long form is attached.


class Attachment(NamedTuple):
    note: str
    title: str
    artifact: bytes
    warnings: Sequence[str] = ()


def attachment(file: str) -> Attachment:
    """A note, with the state of this working copy. A file that is an artifact already keeps its own."""
    raw, label = read_input(file, MAX_INPUT_BYTES)
    source = publishable(raw, label)
    if source.header.artifact_contract == CONTRACT:
        return Attachment(normal_text(source.body), one_line(source.header.title, TITLE_MAX), raw)
    note, root = uncoloured(normal_text(source.text)), repository_root(None)
    fields = note_input(note, label, root)
    made = compose(fields | {"freshness": [ATTACHED_NOTE]}, root, time.time_ns() // 1000)
    return Attachment(note, one_line(made.title, TITLE_MAX), made.content, made.warnings)


def short_form(client: Client, note: str, topic: str, heading: Sequence[str]) -> str:
    """As much of the note as a post has room for beside its `heading`, which is its title and keywords."""
    most = min(client.topic(topic).max_words_for("post") or _WORDS_MAX, _WORDS_MAX)
    return excerpt(note, most - count_words(" ".join(heading)))
