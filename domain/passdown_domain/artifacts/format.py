"""The `spec-handoff/v1` file and its name.

Existing files were written by JavaScript, so white space, length and JSON mean here what they mean there.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import msgspec

from passdown_domain.artifacts.errors import DamagedHeader, PathEscape
from passdown_domain.limits import limit

CONTRACT = "spec-handoff/v1"
FOLDER = (".spec-first", "workflows", "spec-handoff")
MAX_SLUG_CHARS = limit("artifact_slug_chars", 64)
MAX_NAME_ATTEMPTS = limit("artifact_name_attempts", 1000)
MAX_ARTIFACT_BYTES = limit("artifact_bytes", 1024 * 1024)

# What `create` supplies where the format needs a value and a note has none.
NO_FOCUS = "Not stated."
# A server searches the text of an artifact that has this remark, and of any other only the header.
ATTACHED_NOTE = "Describes the work as it stood when this note was attached to a post."
NOTE_FRESHNESS = "Describes the work as it stood at created_at."
NOTE_LIMITATION = "Made from a note whose claims were not checked."
OPENING_HEADING = "Notes"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Unlike str.strip, String.trim takes U+FEFF and leaves U+001C to U+001F and U+0085.
_JS_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_FRONT = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")


class Section(msgspec.Struct, frozen=True):
    heading: str
    body: str


class Header(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """A file's metadata, in the order in which it is written. A file that is read may lack any of it."""

    artifact_contract: str | None = None
    created_at: str | None = None
    title: str = ""
    summary: str = ""
    keywords: tuple[str, ...] = ()
    cwd: str = ""
    resume_focus: str = ""
    repository: str | None = None
    branch: str | None = None
    head: str | None = None
    worktree_path: str | None = None
    source_refs: tuple[str, ...] = ()
    freshness: tuple[str, ...] = ()
    limitations: tuple[str, ...] = ()


class Handoff(msgspec.Struct, frozen=True):
    header: Header
    sections: tuple[Section, ...]


def trim(text: str) -> str:
    return text.strip(_JS_SPACE)


def length(text: str) -> int:
    """The length in UTF-16 code units, in which an emoji counts twice."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def shorten(text: str, most: int) -> str:
    """The text, cut with an ellipsis if its `length` is over `most`."""
    if length(text) <= most:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * (most - 1)].decode("utf-16-le", "ignore").rstrip() + "…"


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def timestamp(microseconds: int) -> str:
    moment = _EPOCH + timedelta(microseconds=microseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def created(header: Header) -> int | None:
    """When the file says that it was made, in microseconds since 1970."""
    try:
        moment = datetime.fromisoformat(header.created_at or "")
    except ValueError:
        return None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // timedelta(microseconds=1)


def render(handoff: Handoff, created_at: str) -> bytes:
    header = msgspec.structs.replace(handoff.header, artifact_contract=CONTRACT, created_at=created_at)
    lines = [f"{key}: {compact_json(value)}" for key, value in msgspec.structs.asdict(header).items() if value]
    blocks = ["\n".join(["---", *lines, "---"]), f"# {header.title}"]
    for section in handoff.sections:
        blocks += [f"## {section.heading}", trim(section.body)]
    return ("\n\n".join(blocks) + "\n").encode()


def split_front(text: str) -> tuple[str | None, str]:
    """The lines between the opening pair of `---`, if there is one, and the text after them."""
    found = _FRONT.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def parse_header(front: str) -> Header:
    """Read `key: JSON` lines. Unknown keys are passed over, as later writers may add some."""
    fields = {}
    # Not splitlines: JSON leaves U+2028 and U+0085 unescaped inside a value.
    for line in front.split("\n"):
        key, _, value = line.partition(":")
        if key in _KEYS:
            try:
                fields[key] = _decode_json(value)
            except (ValueError, RecursionError):
                fields[key] = _decode_leniently(key, trim(value))
    try:
        return msgspec.convert(fields, Header)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise DamagedHeader(f"Its header has a value of the wrong type. {error}.") from None


_KEYS = frozenset(Header.__struct_fields__)
_decode_json = msgspec.json.Decoder().decode


def _decode_leniently(key: str, value: str) -> object:
    """JavaScript writes half an emoji as a lone surrogate, which msgspec refuses and `json` reads."""
    try:
        return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", compact_json(json.loads(value))))
    except (ValueError, RecursionError):
        raise DamagedHeader(f"The value of `{key}` in its header is not JSON.") from None


def slug(text: str, fallback: str) -> str:
    hyphenated = re.sub(r"[^A-Za-z0-9._-]+", "-", unicodedata.normalize("NFKD", text))
    return hyphenated.strip("-").lower()[:MAX_SLUG_CHARS] or fallback


def workspace_folder(name: str) -> tuple[str, ...]:
    """The folder of a workspace's files, as names below the repository's root."""
    workspace = slug(name, "workspace")
    if workspace in (".", ".."):
        raise PathEscape(f"`{workspace}` would name a folder other than a workspace's. Choose another slug.")
    return (*FOLDER, workspace)


def file_names(title: str, created_at: str) -> Iterator[str]:
    """The names to try for a new file, in order."""
    stem = f"{re.sub('[-:]', '', created_at[:19]).lower()}z-{slug(title, 'handoff')}"
    yield f"{stem}.md"
    yield from (f"{stem}-{number}.md" for number in range(1, MAX_NAME_ATTEMPTS))
