import pytest

from passdown_domain.conversation.mentions import MENTIONS_MAX, readings, resolve
from passdown_domain.errors import Invalid
from passdown_domain.identity.names import fold

NAMES = {fold(name): name for name in ("ada", "Ada Lovelace", "Zoë", "o'neil", "bot.2", "cy@example.org", "李雷")}


def mentioned(text):
    return resolve(readings(text, "body"), NAMES.get)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@ada", ["ada"]),
        ("Thanks, @ADA. And @zoe\u0308!", ["ada", "Zoë"]),
        ("(@ada), **@Zoë**, _@bot.2_", ["ada", "Zoë", "bot.2"]),
        ("@ada's branch, and @ada’s tests", ["ada"]),
        ("@ada lovelace, please", ["Ada Lovelace"]),
        ("@ada\nLovelace", ["ada"]),
        ("@O’Neil: see", ["o'neil"]),
        ("ask @cy@example.org.", ["cy@example.org"]),
        ("@李雷 请看", ["李雷"]),
        ("请@李雷看一下，再问@ada。", ["李雷", "ada"]),
        ("@adaさん、@Ada Lovelace님", ["ada", "Ada Lovelace"]),
        ("@李明看一下", []),
        ("mail bo@ada or see https://example.org/@ada", []),
        ("@ada-bot, @adam and @ada/tools", []),
        ("`@ada` and\n```py\n@ada\n```\n@Zoë", ["Zoë"]),
        ("@ ada, @@ada, @", []),
    ],
)
def test_a_mention_is_the_longest_name_that_fits(text, names):
    assert list(mentioned(text).names) == names


def test_a_mention_of_nobody_is_reported_by_its_first_word():
    assert mentioned("@adda can you look? @ada").unknown == ("adda",)
    assert mentioned("请@李明 看一下").unknown == ("李明",)


def test_a_mention_of_an_overlong_word_names_nobody():
    assert mentioned("@ada" + "a" * 200).names == ()


def test_too_many_mentions_are_refused_unless_they_are_code():
    text = "@ada " * (MENTIONS_MAX + 1)
    with pytest.raises(Invalid, match="backticks"):
        mentioned(text)
    assert mentioned(f"`{text}`").names == ()
