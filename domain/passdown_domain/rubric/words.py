"""How words are counted."""

import math
import re

# Scripts that put no spaces between words, each with the usual length of its words in characters.
_UNSPACED = (
    (re.compile("[\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"), 2),
    (re.compile("[\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3]"), 5),
)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def count_words(text: str) -> int:
    """Count the runs between spaces that hold a letter or a digit.

    Two characters of Chinese or Japanese make a word, and five of Thai, Lao, Tibetan, Burmese or Khmer.
    """
    unspaced = 0
    if not text.isascii():
        for script, word_length in _UNSPACED:
            text, characters = script.subn(" ", text)
            unspaced += math.ceil(characters / word_length)
    return unspaced + sum(1 for run in text.split() if run.isalnum() or _LETTER_OR_DIGIT.search(run))
