"""The little English grammar that the default judge needs."""

from collections.abc import Iterable
from functools import lru_cache

from passdown_domain.rubric.reading.tokens import CACHED_WORDS, EDGE, NUMBER, tokenize, word_set

DETERMINERS = word_set("the a an this that these those each every both all its their our my your his her it them")
AUXILIARIES = word_set("is are was were be been am has have had does did will would can could may might must should")
FUNCTION_WORDS = (
    DETERMINERS
    | AUXILIARIES
    | word_set("""
        i we you he she they me us him there here who which what when where why how whether if then than so
        and or but nor not no yes as at by for from in into of off on onto out over to under up down with
        without about after before between against through during per via since until while because though
        although also only just still yet now again any some more most less other another same such very too
        do being once nothing something anything everything someone anyone everyone nobody none either
        neither whoever however across within above below instead rather already ever never always maybe
        please anyway kinda pretty quite
    """)
)
NUMBER_WORDS = word_set("""
    zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand half
    dozen
""")
# Words that any handoff might use, and which therefore say nothing of its subject.
_GENERIC = word_set("""
    next step~ progress goal objective work~ done do~ thing~ stuff task~ result~ evidence need~ attempt~
    fail~ try~ test~ check~ run~ ran rerun~ reran get~ got make~ made use~ show~ one new good better mean~
    count~ issue~ problem~ fix~ commit~ file~ known know~ look~ see~ take~ go~ went give~ gave keep~ add~
    find~ found way want~ first last pass~ right well like help~ said say~ left remain~ complete~
""")
_SAYING_LITTLE = FUNCTION_WORDS | _GENERIC
_IRREGULAR_PAST = word_set("""
    was were had did ran reran got gave took went came made found saw wrote rewrote built rebuilt sent kept
    left lost broke fell rose grew held threw drew told said brought spent began became stuck hung rang
    froze undid redid swept caught chose blew sat stood won met led paid sold bought shrank
""")
_DENIALS = word_set("not no never nobody none nothing neither nor if once until unless when whether before would")
_NOT_GERUNDS = word_set("nothing something everything anything during string morning evening staging remaining")


def is_past(word: str) -> bool:
    return word in _IRREGULAR_PAST or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def is_gerund(word: str) -> bool:
    return len(word) > 4 and word.endswith("ing") and word not in _NOT_GERUNDS


def is_denied(before: str) -> bool:
    """Whether a denial or a condition comes shortly before the end of a text, in the same clause."""
    for word in reversed(tokenize(before)[0][-8:-1]):
        if word == EDGE or word in ("so", "and", "but"):
            break
        if word in _DENIALS:
            return True
    return False


def subject_terms(words: Iterable[str]) -> frozenset[str]:
    """The stems of the words that say what a sentence is about."""
    telling = set(words) - _SAYING_LITTLE
    return frozenset(stem(word) for word in telling if len(word) > 2 and word.isalpha())


@lru_cache(CACHED_WORDS)
def stem(word: str) -> str:
    if word in FUNCTION_WORDS or len(word) < 4:
        return word
    for ending in ("ing", "ies", "ied", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word[: -len(ending)]
            break
    return (word[:-1] if word[-1] == word[-2] else word)[:6]


@lru_cache(CACHED_WORDS)
def shape(word: str) -> str:
    """The word's class, in capitals. A word that carries grammar is a class of its own."""
    if word in ("the", "a", "an", "its", "their", "our", "your"):
        return "THE"
    if word in FUNCTION_WORDS or not word.isalpha():
        return word
    if word in NUMBER_WORDS:
        return NUMBER
    if is_past(word):
        return "PAST"
    return "GERUND" if is_gerund(word) else "WORD"
