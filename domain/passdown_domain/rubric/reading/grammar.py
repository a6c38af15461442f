"""The little English grammar that the default judge needs."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from passdown_domain.rubric.reading.tokens import CACHED_WORDS, EDGE, NUMBER, word_set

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
_VERBS = word_set("""
    add adjust align analyse analyze annotate apply ask attach audit backfill benchmark bisect book bring
    build bump calculate calibrate call capture catch change check choose clean clear close collect compare
    compile compute configure confirm contact convert copy correct count create cross cut decide delete
    deploy derive determine diff disable do download draft draw drop dump edit email enable enter estimate
    evaluate examine expand export express extend extract factor fetch file fill filter find finish fit fix
    flash flip follow generate get give go grep group identify implement import increase insert inspect
    install instrument interview investigate join label launch let list load locate log look lower make map
    mark match measure merge migrate mix mount move open order parse pass patch phone pick pin ping place
    plot point port post prepare print profile prove publish pull push put query raise read rebase rebuild
    recheck recompute reconcile record redo reduce refactor refit regenerate remeasure remove rename render
    repeat replace replay reproduce request rerun reset restart restore retest retrain retry revert review
    rewrite ring roll rotate run sample scan search select send set ship show simplify solve sort split
    start submit substitute swap sweep switch take tell test time trace train transcribe translate try turn
    update upgrade upload use validate verify visit bake blend boil borrow bound bundle chase clamp collapse
    combine connect cook cool crush dial dig dilute divide double drain drill drive dry enlarge enumerate
    exclude feed fire flush fold force grab grind halve heat hold hook include inject invite isolate kill
    lift limit link lock loop loosen mail message mock model multiply normalise normalize notify pair paste
    photograph play plug pour press probe proofread prune queue rank reach relax release repair resolve
    return rinse route save schedule score seal seed shift shorten sign simulate soak solder spin stretch
    strip stub subtract sum survey swab sync tabulate tag talk tighten toggle trigger trim tune unplug wait
    wash widen wipe walk weigh wire work wrap write
""")
_REPORTING = word_set("shows show gives fails passes returns takes says reads reports holds contains reproduces")
_DENIALS = word_set("not no never nobody none nothing neither nor if once until unless when whether before would")
_NOT_GERUNDS = word_set("nothing something everything anything during string morning evening staging remaining")


def is_past(word: str) -> bool:
    return word in _IRREGULAR_PAST or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def is_gerund(word: str) -> bool:
    return len(word) > 4 and word.endswith("ing") and word not in _NOT_GERUNDS


def is_denied(words: Sequence[str], position: int) -> bool:
    """Whether a denial or a condition comes shortly before the position, in the same clause."""
    for word in reversed(words[max(position - 7, 0) : position]):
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
    if is_gerund(word):
        return "GERUND"
    if word in _VERBS or word.removeprefix("re") in _VERBS:
        return "VERB"
    return "VERBS" if word[-1] == "s" and (word[:-1] in _VERBS or word in _REPORTING) else "WORD"
