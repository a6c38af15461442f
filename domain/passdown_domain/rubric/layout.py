"""Splits a text into sentences, and notes the heading or label that each stands under."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from passdown_domain.rubric.cues import Cues, tokenize


class Section(Enum):
    CRITERION = auto()
    ATTEMPTS = auto()
    HYPOTHESIS = auto()
    NEXT = auto()
    BLOCKER = auto()
    OPEN = auto()
    INPUTS = auto()
    OBJECTIVE = auto()
    CONCLUSION = auto()
    CONDITIONS = auto()
    PROGRESS = auto()
    RESULT = auto()


# Where a label fits several, the section declared first wins: "done when" is a criterion, not a result.
_LABELS = Cues(
    {
        Section.CRITERION: """
            criterion|criteria|success|acceptance|expect|expected, counts|count as,
            done|progress|good|pass|finished|works if|when|means|looks,
            progress test|check|signal|marker|measure|metric, definition|measure|sign|test of done|progress,
            how .. know|tell, / bar|win /
        """,
        Section.ATTEMPTS: """
            attempt~|tried|failed|failures, dead end|ends, not work~|help~|pan|stick, ruled out,
            went nowhere|wrong, false start|starts, negative result|results, blind alley|alleys,
            discarded|rejected|abandoned|unsuccessful, no luck|good, not repeat|retry|bother,
            avoid|pitfalls
        """,
        Section.HYPOTHESIS: """
            hypothesis|hypotheses|guess~|suspect~|suspicion|theory|hunch|conjecture,
            assumption~|speculation|unconfirmed|unverified|untested|unproven|idea|ideas|inference|belief,
            possible|likely|probable, not verified|confirmed|tested, i think|believe, interpretation
        """,
        Section.NEXT: """
            next|todo|action|resume|continue|ask|request, to do, pick|picks .. up, follow up,
            your move|turn|job, from here, / step|then|do /
        """,
        Section.BLOCKER: "blocker~|blocked|blocking|missing|waiting|obstacle~, why needed",
        Section.OPEN: "unresolved|open|remaining|remains|outstanding|left|unknown~|gap, not done",
        Section.INPUTS: "input~|need~|require~|access|materials|prerequisites|resources|tools",
        Section.OBJECTIVE: """
            goal~|objective~|aim|task|purpose|target|want~|question|mission|problem|scope,
            i|we was|am|were|are after|trying
        """,
        Section.CONCLUSION: "conclusion|resolution|verdict",
        Section.CONDITIONS: "condition~|environment|env|setup|context|constraints|background|addresses",
        Section.PROGRESS: "/ progress /",
        Section.RESULT: """
            done|did|completed|work|result~|evidence|artifact~|artefact~|finding~|found|facts,
            observed|observation~|measured|measurements|established|state|status|data|have|computed|proof,
            so far, repro|verified|confirmed|known|know|outcome, where .. stand|stands|am|are
        """,
    }
)
_LABEL_WORDS = 6
_LABEL = re.compile(
    r"""["*_]{0,3}([^\W\d][\w ,'’()/&-]{0,48}?)(?:["*_]{0,3} ?[:=](?![/:=])[*_]{0,3}|[.?]?\*\*| [-–—] )"""
)
_HEADING = re.compile(r"#{1,6} (.*)|\*\*([^*]{1,60})\*\*:?$|\[([\w ]{1,40})\]$|([A-Z][A-Z ]{2,40})$")
_ITEM = re.compile(r"(?:[-*+•>]|\d{1,2}[.)]) (?:\[[ xX]\] )?")
_JSON_KEY = re.compile(r'[{,]\s{0,20}"([\w -]{1,40})" ?:')
_JSON_PUNCTUATION = re.compile(r'["{}\[\]]')
_RULE_OR_FENCE = re.compile(r"[-=_*|:{}\[\], ]*$|```\w*$|~~~")
# A pattern that starts with a literal is tried only where that stands.
_SENTENCE_END = re.compile(r" (?:(?<=[.!?。] )(?<!e\.g\. |i\.e\. | vs\. )(?<! p\. )(?<!\bDr\. )|(?<=[.!?][\")”] )|\| )")


class Passage(NamedTuple):
    """A sentence without its label. A label with nothing under it gives an empty one."""

    text: str
    section: Section | None
    label: str = ""


def passages(text: str) -> list[Passage]:
    """The sentences of a text in any ordinary layout: prose, Markdown, labelled lines, YAML or a table."""
    lines = [(line, _pieces(line)) for line in _unwrapped(_without_json(text))]
    # Where each label has a line to itself, it speaks for the line. In running text it covers one sentence.
    by_line = sum(1 for _, pieces in lines if pieces and pieces[0].section) > 1
    found: list[Passage] = []
    standing: Section | None = None
    under_heading = False
    for line, pieces in lines:
        if heading := _HEADING.match(line):
            title = heading[heading.lastindex or 0]
            if not (pieces := _pieces(title)) or not pieces[0].section:
                section = section_named(title)
                pieces = [Passage("" if section else title, section)]
            standing, under_heading = (None if pieces[0].text else pieces[0].section), True
        elif not pieces:
            if not under_heading and found and found[-1].text:
                standing = None
        elif pieces[0].section and not (under_heading and standing):
            standing, under_heading = (None if pieces[0].text else pieces[0].section), False
        whole_line = by_line and pieces and not any(piece.section for piece in pieces[1:])
        inherited = (pieces[0].section if whole_line else None) or standing
        for piece in pieces:
            section = piece.section or inherited
            if found and not found[-1].text and (found[-1].section is section or (section is None and piece.text)):
                section = found.pop().section
            found.append(Passage(piece.text, section, piece.label))
    return _with_progress_resolved(found)


@lru_cache(maxsize=256)
def _labels_section(label: str) -> Section | None:
    return section_named(label)


def section_named(label: str) -> Section | None:
    words, _ = tokenize(label.replace("_", " "))
    if len(words) > _LABEL_WORDS + 4:
        return None
    return min((section for section, _ in _LABELS.find(words)), key=lambda s: s.value, default=None)


def _without_json(text: str) -> str:
    """An object's members as labelled lines."""
    if not text.lstrip().startswith(("{", "```json")):
        return text
    return _JSON_PUNCTUATION.sub("", _JSON_KEY.sub(r"\n\1: ", text))


def _unwrapped(text: str) -> Iterator[str]:
    """The lines, with wrapped ones joined again. Lines of chat stay apart: no full stop ends them."""
    run: list[str] = []
    for raw in (*text.splitlines(), ""):
        line = " ".join(raw.split())
        starts_anew = _RULE_OR_FENCE.match(line) or _ITEM.match(line) or line[0] in "#|" or _labelled(line).section
        if run and (starts_anew or len(run[-1]) < 40 or run[-1][0] == "#" or run[-1][-1] in ".!?"):
            yield from [" ".join(run)] if run[-1].endswith((".", "!", "?", ")")) else run
            run = []
        if _RULE_OR_FENCE.match(line):
            yield ""
        else:
            run.append(line)


def _pieces(line: str) -> list[Passage]:
    if item := _ITEM.match(line):
        line = line[item.end() :]
    if line.startswith("|"):
        return [_labelled(line.strip("| ").replace(" | ", ": ", 1))]
    return [_labelled(sentence) for sentence in _SENTENCE_END.split(line) if sentence]


def _labelled(sentence: str) -> Passage:
    label = _LABEL.match(sentence)
    if label and len(label[1].split()) <= _LABEL_WORDS and (section := _labels_section(label[1])):
        rest = sentence[label.end() :].strip()
        if _reads_as_a_label(label[1], rest):
            # In YAML, a lone bar or angle bracket says that the value is on the lines below.
            return Passage("" if rest in ("|", ">") else rest, section, label[1])
    return Passage(sentence, None)


def _reads_as_a_label(label: str, rest: str) -> bool:
    """Tells a label ("What I tried:") from the start of a sentence ("The import failed on Tuesday:")."""
    words = label.lower().split()
    return len(words) <= 3 or not rest or words[0] in ("what", "how", "where", "things", "next", "failed", "one")


def _with_progress_resolved(found: list[Passage]) -> list[Passage]:
    """The labels "progress" and "result" name a criterion after the next step, and a result before it."""
    step_named = result_given = False
    for index, passage in enumerate(found):
        hoped_for = step_named and result_given and passage.label.lower().endswith(("result", "outcome"))
        if passage.section is Section.PROGRESS:
            late = step_named or (index > 2 and index >= len(found) - 2)
            found[index] = passage._replace(section=Section.CRITERION if late else Section.RESULT)
        elif hoped_for:
            found[index] = passage._replace(section=Section.CRITERION)
        result_given = result_given or (index > 0 and not step_named and passage.section is not Section.NEXT)
        step_named = step_named or passage.section is Section.NEXT
    return found
