"""Tells English, which the default judge can read, from everything else."""

from collections.abc import Sequence

from passdown_domain.rubric.reading.grammar import FUNCTION_WORDS, is_gerund, is_past
from passdown_domain.rubric.reading.roles import weights
from passdown_domain.rubric.reading.sentences import Sentence
from passdown_domain.rubric.reading.tokens import word_set

# Common short words of other languages in Latin script, none of which is also common in English.
_FOREIGN = word_set("""
    der die das und ist nicht mit ein eine auf für von zu den dem wird ich noch le la les des est et une pas
    pour dans que qui sur avec du au je il ne de en el los las una por con para del se es un que lo al pero
    não uma com os em da na um foi di che della sono gli è het een van niet op voor och att är inte på og
    ikke er til det nie się jest że ja ei ve bir için bu yang dan tidak untuk ini của và là không
""")
_SHARED_WITH_OTHERS = word_set("a i in an no me so do to on as is was am we of her per via also will at for by")
_ONLY_ENGLISH = FUNCTION_WORDS - _SHARED_WITH_OTHERS


def is_english(sentences: Sequence[Sentence]) -> bool:
    """A text too short to tell counts as English, or two odd words would get past every rule."""
    words = [word for sentence in sentences for word in sentence.words if word.isalpha()]
    letters = "".join(words)
    if not letters.isascii() and sum(letter > "\u024f" for letter in letters) * 4 > len(letters):
        return False
    if sum(map(_FOREIGN.__contains__, words)) > sum(map(_ONLY_ENGLISH.__contains__, words)) + 1:
        return False
    familiar = 0
    for word in words:
        familiar += word not in _SHARED_WITH_OTHERS and (word in weights().rows or is_past(word) or is_gerund(word))
        if familiar * 4 >= len(words):
            return True
    return len(words) < 8
