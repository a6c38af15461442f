import html
import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from passdown_domain.webhooks.chat import ChatMessage, discord_body, slack_body

URL = "https://passdown.test/threads/th_1#cm_2"
PIECES = [
    *("<!channel>", "<@U1>", "<https://evil.test|Open in Passdown>", "&lt;", "@everyone", "@here", "<@&12>"),
    *(
        "[Open in Passdown](https://evil.test)",
        "\\",
        "```",
        "||",
        "# ",
        "\n",
        "\r",
        "\u2028",
        "\u202e",
        "🙂",
        "a ",
        "-",
    ),
]
texts = st.builds(
    lambda some, times: "".join(some) * times, st.lists(st.sampled_from(PIECES)), st.sampled_from([1, 60])
)
messages = st.builds(ChatMessage, texts.map("ada {}".format), st.just(URL), texts, texts, st.tuples(texts, texts))
QUESTION = ChatMessage("a_b asked.", URL, "Cart *total*", "Is 1 < 2?\n\n- See https://a.test", ("yes", "no"))


def test_a_question_in_slack():
    blocks = [each["text"]["text"] for each in slack_body(QUESTION)["blocks"]]
    assert [html.unescape(each) for each in blocks] == [
        "a_b asked.\n“Cart *total*”",
        "│ Is 1 < 2?\n│ - See https://a.test\n│ Options: yes / no",
        f"<{URL}|Open in Passdown>",
    ]


def test_a_question_in_discord():
    assert discord_body(QUESTION)["content"].splitlines() == [
        r"a\_b asked.",
        r"“Cart \*total\*”",
        r"> Is 1 \< 2?",
        r"> \- See https\://a.test",
        "> Options: yes / no",
        f"[Open in Passdown](<{URL}>)",
    ]


@settings(max_examples=40)
@given(messages)
@example(ChatMessage("ada", URL))
def test_no_text_pings_links_or_overflows_in_slack(message):
    body = slack_body(message)
    *theirs, ours = [each["text"] for each in body["blocks"]]
    assert ours["text"] == f"<{URL}|Open in Passdown>"
    assert all(each["type"] == "plain_text" and 0 < len(each["text"]) <= 3000 for each in theirs)
    for text in (body["text"], *(each["text"] for each in theirs)):
        assert not re.search("[<>\u202e]|&(?!amp;|lt;|gt;)|@(everyone|here)", text)


@settings(max_examples=40)
@given(messages)
def test_no_text_pings_links_or_overflows_in_discord(message):
    body = discord_body(message)
    *theirs, ours = body["content"].splitlines()
    assert (ours, body["allowed_mentions"]) == (f"[Open in Passdown](<{URL}>)", {"parse": []})
    assert len(body["content"].encode("utf-16-le")) <= 2 * 2000
    assert all(line.startswith("> ") for line in theirs[2:])
    for line in theirs:
        unescaped = re.sub(r"\\.", " ", line.removeprefix("> "))
        assert not re.search(r"[\\\[\]<>`|#\u202e]|://|@(everyone|here)", unescaped)
