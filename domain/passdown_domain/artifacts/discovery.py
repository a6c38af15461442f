"""Discovery: a short list of handoffs, by their headers alone, from which the user chooses."""

from collections.abc import Sequence

import msgspec

from passdown_domain.artifacts.candidates import DEFAULT_CANDIDATES, MAX_CANDIDATES, Freshness
from passdown_domain.artifacts.capture import readable_remarks
from passdown_domain.artifacts.drift import counted
from passdown_domain.artifacts.format import Header, created, shorten
from passdown_domain.artifacts.orientation import Source, title_of
from passdown_domain.artifacts.outline import first_paragraph
from passdown_domain.artifacts.payload import RULES
from passdown_domain.limits import limit
from passdown_domain.search.query import COMMON_WORDS, parse_query
from passdown_domain.search.ranking import Match, search

MAX_REMARKS = limit("discovery_remarks", 3)
MAX_REMARK_CHARS = limit("discovery_remark_chars", 200)

NEWEST = "among the newest"

_OPENING_CHARS = 8000
_INSIDE_WORDS_SCORE = 0.5  # Less than any match of the search proper.
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


class Candidate(msgspec.Struct, frozen=True):
    artifact_path: str
    title: str
    summary: str
    created_at: str | None
    resume_focus: str
    score: float
    match_reasons: list[str]
    freshness: Freshness


def described(source: Source) -> Header:
    """The source's header. Ordinary Markdown has its first heading and paragraph in place of one."""
    if source.header.title:
        return source.header
    opening = source._replace(body=source.body[:_OPENING_CHARS])
    summary = shorten(source.header.summary or first_paragraph(opening.body), RULES["summary"].chars)
    return msgspec.structs.replace(source.header, title=title_of(opening) or summary, summary=summary)


def searchable(header: Header) -> dict[str, str]:
    """The text of each field that tells one handoff from another."""
    return {
        "title": header.title,
        "keywords": " ".join(header.keywords),
        "summary": header.summary,
        "resume_focus": header.resume_focus,
        "source_refs": " ".join(header.source_refs),
        "branch": header.branch or "",
    }


def shortlist(headers: Sequence[Header], keywords: str, most: int) -> tuple[list[Match], bool]:
    """The best matches among headers that come newest first, and whether there are more.

    With no keywords, the newest are the best. As in the format's original tool, `most` is clamped, and 0 means unset.
    """
    most = max(1, min(most or DEFAULT_CANDIDATES, MAX_CANDIDATES))
    if keywords.strip():
        matches = search(parse_query(keywords), [searchable(header) for header in headers], most + 1)
        if len(matches) <= most:
            listed = {match.position for match in matches}
            matches += [match for match in _inside_words(headers, keywords) if match.position not in listed]
    else:
        matches = [Match(at, 0, [NEWEST]) for at in range(min(len(headers), most + 1))]
    return matches[:most], len(matches) > most


def _inside_words(headers: Sequence[Header], keywords: str) -> list[Match]:
    """What the format's original tool finds: `ill` in `billing`. The more words, the better."""
    words = list(dict.fromkeys(keywords.lower().split()))
    words = [word for word in words if word not in COMMON_WORDS] or words
    matches = []
    for at, header in enumerate(headers):
        text = " ".join([header.title, header.summary, *header.keywords]).lower()
        if held := [word for word in words if word in text]:
            score = round(_INSIDE_WORDS_SCORE * len(held) / len(words), 3)
            matches.append(Match(at, score, [f'"{word}" as part of a word' for word in held]))
    return sorted(matches, key=lambda match: -match.score)


def candidate(path: str, header: Header, match: Match, now: int, commits_since: int | None) -> Candidate:
    """A file from elsewhere may break the format's limits, so its text is cut to them."""
    remarks = [shorten(remark, MAX_REMARK_CHARS) for remark in readable_remarks(header)[-MAX_REMARKS:]]
    made = created(header)
    return Candidate(
        artifact_path=path,
        title=shorten(header.title, RULES["title"].chars),
        summary=shorten(header.summary, RULES["summary"].chars),
        created_at=None if made is None else header.created_at,
        resume_focus=shorten(header.resume_focus, RULES["resume_focus"].chars),
        score=match.score,
        match_reasons=match.reasons,
        freshness=freshness(made, now, commits_since, remarks),
    )


def freshness(made: int | None, now: int, commits_since: int | None = None, recorded: Sequence[str] = ()) -> Freshness:
    """How old something is. The times are in microseconds."""
    age = None if made is None else (now - made) // 1_000_000
    commits = "" if commits_since is None else f", {counted(commits_since, 'commit')} since"
    return Freshness(_in_words(age) + commits, age, commits_since, list(recorded))


def _in_words(age: int | None) -> str:
    if age is None:
        return "of unknown age"
    if age < -60:
        return "dated in the future"
    spans = (f"{counted(age // seconds, unit)} old" for unit, seconds in _UNITS if age >= seconds)
    return next(spans, "under a minute old")
