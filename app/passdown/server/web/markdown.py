"""Other people's Markdown as HTML that can run nothing and load nothing."""

import re

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

from passdown_domain.limits import limit
from passdown_domain.text import printable

_MARKS_MAX = limit("markdown_max_marks", 1000)
_CELLS_MAX = limit("markdown_max_table_cells", 5000)

# With references, one long address could be repeated into many megabytes.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True})
_PARSER.enable(["table", "strikethrough"]).disable(["image", "reference", "escape"])
# People write paths and names without backticks, so a backslash, an underscore and a pattern's star are plain text.
_LITERAL = re.compile(r"_+|(?<=[/\\])\*+|\*+(?=[/\\]|\.\w)|(?<=\w)\*+(?=\w)", re.ASCII)
_LABEL = re.compile(r"(<p>|<br>\n)([A-Z][a-z]+(?: [a-z]+){0,2}:)(?=\s|<)")
_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li"),
    *("h3", "table", "thead", "tbody", "tr", "th", "td"),
}


def _literal(state: StateInline, silent: bool) -> bool:
    if found := _LITERAL.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return found is not None


_PARSER.inline.ruler.before("emphasis", "literal", _literal)


def render(text: str) -> Markup:
    """The parser makes no unsafe HTML, and its output is cleaned all the same."""
    lines = text.split("\n")
    cells = len(lines) * max(line.count("|") for line in lines)  # A table's short rows are filled up.
    if cells > _CELLS_MAX or sum(map(text.count, "[*_~|\n")) > _MARKS_MAX:  # Such a text takes a second to parse.
        return Markup("<pre>{}</pre>").format(printable(text))
    tokens = _PARSER.parse(printable(text))
    for token in tokens:
        if token.type.startswith("heading_"):
            token.tag = "h3"  # So that no text can pass for a heading of the page.
    html = nh3.clean(
        _PARSER.renderer.render(tokens, _PARSER.options, {}),
        tags=_TAGS,
        attributes={"a": {"href"}, "ol": {"start"}},
        url_schemes={"http", "https", "mailto"},
        link_rel="nofollow noopener noreferrer",
    )
    html = _LABEL.sub(r"\1<b>\2</b>", html)  # Handoffs are read by their labels, such as "Next step:".
    return Markup(printable(html))  # A character reference may have spelled a control character.
