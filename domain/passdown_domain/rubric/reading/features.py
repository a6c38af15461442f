"""What the model sees of a sentence: its words and their classes, its label or heading, and its neighbours."""

from collections.abc import Collection, Sequence
from itertools import combinations, pairwise

from passdown_domain.rubric.reading import grammar
from passdown_domain.rubric.reading.layout import Passage
from passdown_domain.rubric.reading.roles import Role
from passdown_domain.rubric.reading.tokens import EDGE, tokenize
from passdown_domain.rubric.reading.word_classes import CLASSES_OF

# A longer sentence is seen by its start.
_MOST_WORDS = 80
_MOST_PAIRED = 8
_SENTENCES_REMEMBERED = 4


def of_wording(words: Sequence[str]) -> set[str]:
    words = [*words[:-1][:_MOST_WORDS], EDGE]
    stems, shapes = list(map(grammar.stem, words)), list(map(grammar.shape, words))
    # A run of nouns has one shape, so that "the nightly backup job failed" looks like "the job failed".
    outline = [shape for before, shape in pairwise(["", *shapes]) if shape != before]
    classes = [(at, name) for at, word in enumerate(words[:-1]) for name in CLASSES_OF.get(word, ())]
    return {
        *words,
        *(f"~{stem}" for stem in stems),
        *(f"{a} {b}" for a, b in pairwise(stems)),
        *(f"{a} {b}" for a, b in zip(stems, shapes[1:], strict=False)),
        *(f"{a} {b}" for a, b in zip(shapes, stems[1:], strict=False)),
        *(f"{a} {b} {c}" for a, b, c in zip(outline, outline[1:], outline[2:], strict=False)),
        *(f"^{' '.join(outline[1:end])}" for end in (2, 3, 4, 5)),
        *(f"{a}+{b}" for (_, a), (_, b) in combinations(classes[:_MOST_PAIRED], 2)),
        *(
            feature
            for at, name in classes
            for feature in (name, f"^{shapes[1]}+{name}", f"{name} {shapes[at + 1]}", f"{shapes[at - 1]} {name}")
        ),
        f"^{words[1]}",
        f"length:{min(len(words) // 4, 6)}",
    }


def of_label(passage: Passage) -> set[str]:
    found = {f"label:{word}" for word in tokenize(passage.label)[0][1:-1]} if passage.label else set()
    found |= {f"under:{passage.section}"} if passage.section else set()
    return found | ({f"in:{passage.block.kind}"} if passage.block.kind in ("heading", "row", "code") else set())


def of_neighbours(roles: Sequence[Collection[Role]], at: int) -> set[str]:
    """`roles` has those of each sentence of the text."""
    before = roles[at - 1] if at else ["start"]
    after = roles[at + 1] if at + 1 < len(roles) else ["end"]
    return {
        *(f"after:{role}" for role in before or ["none"]),
        *(f"before:{role}" for role in after or ["none"]),
        *(f"since:{role}" for earlier in roles[max(at - _SENTENCES_REMEMBERED, 0) : at] for role in earlier),
        *(f"between:{a}:{b}" for a in before for b in after),
    }
