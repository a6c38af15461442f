"""Trains the model that gives sentences their roles, and writes its weights: `make train`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from passdown_domain.rubric.reading import features, roles
from passdown_domain.rubric.reading.layout import passages
from passdown_domain.rubric.reading.roles import Role, Weights
from passdown_domain.rubric.reading.tokens import tokenize

HERE = Path(__file__).parent
WEIGHTS_PATH = Path(roles.__file__).with_name(roles.WEIGHTS_FILE)

INVERSE_PENALTY = 0.5
SMOOTHING = 1
LEAST_SCALE = 0.1
LEAST_EXAMPLES_OF_A_FEATURE = 2
MOST_FEATURES = 40_000
# What `grammar.shape` puts in the place of words.
SHAPES = re.compile("WORD|PAST|GERUND|THE")


class Line(NamedTuple):
    roles: frozenset[Role]
    text: str


class Example(NamedTuple):
    roles: frozenset[Role]
    wording: frozenset[str]
    place: frozenset[str]

    def values(self) -> list[tuple[str, float]]:
        worded = dict.fromkeys(self.wording, roles.wording_value(len(self.wording)))
        return sorted((worded | dict.fromkeys(self.place, roles.PLACE_VALUE)).items())


def labelled(folder: str) -> Iterator[list[Line]]:
    """Each run of lines between blank ones, in the files of a folder."""
    for path in sorted((HERE / folder).glob("*.tsv")):
        for run in path.read_text(encoding="utf-8").strip("\n").split("\n\n"):
            yield [_line(*row.split("\t", 1)) for row in run.split("\n")]


def _line(names: str, text: str) -> Line:
    return Line(frozenset(Role(name) for name in names.split(",") if name != "-"), text)


def examples_in(lines: Sequence[Line], in_place: bool) -> Iterator[Example]:
    """A sentence is learnt both beside its neighbours and without them, as it is read."""
    found = passages("\n\n".join(line.text for line in lines))
    own = [lines[passage.block.line // 2].roles for passage in found]
    for at, passage in enumerate(found):
        if not passage.is_filler:
            wording, label = features.of_wording(tokenize(passage.text)[0]), features.of_label(passage)
            yield Example(own[at], frozenset(wording), frozenset(label))
            if in_place:
                yield Example(own[at], frozenset(wording), frozenset(label | features.of_neighbours(own, at)))


def examples(sentences: Sequence[Line], texts: Sequence[Sequence[Line]]) -> list[Example]:
    alone = (example for line in sentences for example in examples_in([line], in_place=False))
    placed = (example for text in texts for example in examples_in(text, in_place=True))
    return list(dict.fromkeys([*alone, *placed]))


def fit(data: Sequence[Example]) -> Weights:
    counts = Counter(name for example in data for name in example.wording | example.place)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: value for name, value in example.values() if counts[name] >= LEAST_EXAMPLES_OF_A_FEATURE}
        for example in data
    )
    # liblinear takes only 32-bit indices.
    matrix = csr_matrix((matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)), matrix.shape)
    trust = np.array([_trust(name) for name in vectorizer.feature_names_])
    targets = [np.array([role in example.roles for example in data]) for role in Role]
    # The order of a threaded sum, and so its rounding, would depend on the number of cores.
    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        columns, biases = zip(*threads.map(partial(_fit_role, matrix, trust), targets), strict=True)
    return _in_bytes(vectorizer.feature_names_, np.column_stack(columns), list(biases))


def _trust(feature: str) -> float:
    """What a single word signifies carries over to real notes far better than what a sentence's shape does."""
    return 0.5 if SHAPES.search(feature) else 1 if " " in feature else 1.5


def _fit_role(matrix: csr_matrix, trust: np.ndarray, has_role: np.ndarray) -> tuple[np.ndarray, float]:
    """A feature is penalised less the more its presence alone says of the role (Wang and Manning, 2012)."""
    share = has_role.mean()
    with_role, without = (matrix[rows].getnnz(axis=0) for rows in (has_role, ~has_role))
    log_ratio = np.log((with_role / share + SMOOTHING) / (without / (1 - share) + SMOOTHING))
    scale = trust * (LEAST_SCALE + np.sqrt(np.abs(log_ratio)))
    model = LogisticRegression(
        C=INVERSE_PENALTY, class_weight="balanced", solver="liblinear", intercept_scaling=10, random_state=0
    ).fit(matrix.multiply(scale).tocsr(), has_role)
    return model.coef_[0] * scale, round(float(model.intercept_[0]), 2)


def _in_bytes(names: Sequence[str], table: np.ndarray, biases: list[float]) -> Weights:
    unit = round(float(np.abs(table).max()) / 126, 3)
    rounded = np.rint(table / unit).astype(np.int8)
    strongest = np.argsort(-np.abs(rounded.astype(int)).sum(axis=1), kind="stable")[:MOST_FEATURES]
    return Weights(unit, biases, {names[row]: rounded[row].tobytes() for row in sorted(strongest)})


def trained() -> Weights:
    return fit(
        examples([line for run in labelled("sentences") for line in run], [*labelled("texts"), *labelled("notes")])
    )


if __name__ == "__main__":
    size = WEIGHTS_PATH.write_bytes(msgspec.msgpack.encode(trained()))
    print(f"Wrote {WEIGHTS_PATH.name}, {size:,} bytes.")
