"""The input from which a handoff is made, and the rules that its fields keep."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from passdown_domain.artifacts.errors import invalid_payload
from passdown_domain.artifacts.format import Handoff, Header, Section, length, trim
from passdown_domain.limits import limit
from passdown_domain.secrets.scan import refuse_secrets

MAX_INPUT_BYTES = limit("artifact_input_bytes", 256 * 1024)
MAX_SECTIONS = limit("artifact_sections", 30)

_ROOTED = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_PLACE_IN_FILE = re.compile(r"(?::\d+(?:[-:]\d+)?|(?<=\w)#[\w-]+|::[\w:]+)\Z")


def is_relative(ref: str) -> bool:
    """Whether a reference stays inside the repository, on any operating system."""
    return not (_ROOTED.match(ref) or _SCHEME.match(ref) or "\0" in ref or ".." in re.split(r"[/\\]", ref))


def without_place(ref: str) -> str:
    """The reference less a line number, anchor or test name at its end."""
    return _PLACE_IN_FILE.sub("", ref[: RULES["source_refs"].chars])


def ref_path(ref: str) -> str | None:
    """The path that a reference names, as git spells it. The root is "", and a path outside it is None."""
    path = without_place(ref.strip())
    if not is_relative(ref) or not is_relative(path):
        return None
    return "/".join(name for name in re.split(r"[/\\]", path) if name not in ("", "."))


class Rule(NamedTuple):
    """What a text must be. With `items`, the field is a list of up to that many such texts."""

    chars: int
    items: int = 0
    one_line: bool = False
    optional: bool = False
    shape: tuple[Callable[[str], object], str] | None = None


_ABSOLUTE = (_ROOTED.match, "an absolute path")
_RELATIVE = (is_relative, "a path relative to the repository, with no `..`, URL or `:line`")
_PATH_CHARS = limit("artifact_path_chars", 2000)
_REMARKS = Rule(limit("artifact_remark_chars", 1000), limit("artifact_remarks", 30))

RULES = {
    "title": Rule(limit("artifact_title_chars", 160), one_line=True),
    "summary": Rule(limit("artifact_summary_chars", 500)),
    "keywords": Rule(limit("artifact_keyword_chars", 80), limit("artifact_keywords", 20), one_line=True),
    "cwd": Rule(_PATH_CHARS, shape=_ABSOLUTE),
    "resume_focus": Rule(limit("artifact_focus_chars", 1000)),
    "repository": Rule(limit("artifact_repository_chars", 300), one_line=True, optional=True),
    "branch": Rule(limit("artifact_branch_chars", 500), one_line=True, optional=True),
    "head": Rule(limit("artifact_head_chars", 100), one_line=True, optional=True),
    "worktree_path": Rule(_PATH_CHARS, optional=True, shape=_ABSOLUTE),
    "source_refs": Rule(limit("artifact_ref_chars", 1000), limit("artifact_refs", 50), one_line=True, shape=_RELATIVE),
    "freshness": _REMARKS,
    "limitations": _REMARKS,
}
SECTION_RULES = {
    "heading": Rule(limit("artifact_heading_chars", 160), one_line=True),
    "body": Rule(limit("artifact_body_chars", 30_000)),
}


def read_payload(text: str, source: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise invalid_payload(f"{source} is not valid JSON at {place}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise invalid_payload(f"{source} is nested too deeply or holds too long a number.") from None
    if not isinstance(fields, dict):
        raise invalid_payload(f"{source} must hold one JSON object, with a `title`, `sections` and so on.")
    return fields


def unknown_fields(fields: Mapping[str, Any]) -> list[str]:
    return [name for name in fields if name not in RULES and name != "sections"]


def validate(fields: Mapping[str, Any]) -> Handoff:
    """The handoff that the fields describe, with every value as given. A refusal lists all the problems."""
    given = {name: fields[name] for name in RULES if fields.get(name) not in (None, "")}
    problems = [problem for name, rule in RULES.items() for problem in _problems(name, given.get(name), rule)]
    problems += _section_problems(fields.get("sections"))
    if problems:
        raise invalid_payload(*problems)
    sections = tuple(Section(each["heading"], each["body"]) for each in fields["sections"])
    refuse_secrets(given | {"sections": [msgspec.structs.asdict(each) for each in sections]})
    return Handoff(msgspec.convert(given, Header), sections)


def _section_problems(sections: object) -> Iterator[str]:
    if not isinstance(sections, list) or not 1 <= len(sections) <= MAX_SECTIONS:
        yield f"`sections` must be a list of 1 to {MAX_SECTIONS} objects, each with a `heading` and a `body`."
        return
    for at, section in enumerate(sections):
        if not isinstance(section, dict):
            yield f"`sections[{at}]` must be an object with a `heading` and a `body`."
            continue
        for name, rule in SECTION_RULES.items():
            yield from _problems(f"sections[{at}].{name}", section.get(name), rule)


def _problems(name: str, value: object, rule: Rule) -> Iterator[str]:
    if value is None and rule.optional:
        return
    if not rule.items:
        if problem := _text_problem(value, rule):
            yield f"`{name}` {problem}."
    elif isinstance(value, list | tuple) and 1 <= len(value) <= rule.items:
        for at, item in enumerate(value):
            yield from _problems(f"{name}[{at}]", item, rule._replace(items=0))
    else:
        yield f"`{name}` must be a list of 1 to {rule.items} strings."


def _text_problem(value: object, rule: Rule) -> str | None:
    if value is None:
        return "is missing"
    if not isinstance(value, str):
        return "must be a string"
    if not trim(value):
        return "is empty"
    if length(value) > rule.chars:
        return f"has {length(value):,} characters, and the limit is {rule.chars:,}"
    if re.search("[\0\ud800-\udfff]", value):
        return "holds a NUL or a lone surrogate, which is not text"
    if rule.one_line and re.search("[\r\n]", value):
        return "must be one line"
    if rule.shape and not rule.shape[0](value):
        return f"must be {rule.shape[1]}"
    return None
