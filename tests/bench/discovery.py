"""Times discovery over 10,000 threads and over 100,000, on both databases.

    python -m tests.bench.discovery [THREADS]

It fails if any query costs over 3 times as much at the larger size. The cost is that of the whole read transaction,
without HTTP. Posts have 150 words, drawn by Zipf's law from 30,000, and a path and a commit id of their own.
"""

import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import accumulate

from passdown.server.app import open_store
from passdown.server.eventstore.read_view import current_view
from passdown.server.features.identity.operator import prepare
from passdown.server.features.search.projection import Index
from passdown.server.features.search.queries import shortlist
from passdown.wire.artifacts import DiscoveryQuery
from passdown_domain.access import Caller
from passdown_domain.rubric.verdict import Verdict
from passdown_domain.threads.events import Judgement, Text, ThreadPosted
from tests.support.postgres import Cluster

MOST_GROWTH = 3
RUNS = 15
BATCH = 1000
# Posts as varied as these seal a block at about twice this many terms.
HALF_A_BLOCK = 18_000

_spelling = random.Random(1)
WORDS = ["".join(_spelling.choices("etaoinshrdlcumwfgypb", k=_spelling.randint(5, 10))) for _ in range(30_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def commit_of(number):
    return random.Random(-number).getrandbits(28)


QUERIES = {
    "a word in every thread": WORDS[0],
    "five common words": " ".join(WORDS[:5]),
    "a common and a rare word": f"{WORDS[1]} {WORDS[5000]}",
    "one thread's commit id": f"{commit_of(1):07x}",
    "a typo of a common word": f"z{WORDS[2][1:]}",
    "the start of a word": WORDS[3][:4],
    "a path": f"src/{WORDS[7]}/{WORDS[0]}.py",
    "no match": "zzzqqq",
}
VERDICT = Verdict(outcome="accept", words=150, rules_sha256="", judge="bench", judge_version="1", findings=())
READER = Caller("", "bench", "reader")


def posted(number):
    chance = random.Random(number)
    words = chance.choices(WORDS, cum_weights=WEIGHTS, k=148)
    body = f"{' '.join(words)} src/{WORDS[number % 50]}/{WORDS[number // 50]}.py {commit_of(number):07x}"
    text = Text(body=body, sha256="", verdict=VERDICT, title=" ".join(words[:5]), keywords=tuple(words[5:8]))
    judgement = Judgement(1, "", "bench", "1", "accept")
    return ThreadPosted(
        thread_id=f"th_{number:020x}", topic="handoffs", supersedes=None, cites=(), judgement=judgement, content=text
    )


def grow(store, workspace, size):
    """Returns the writer's milliseconds for each post, all its projections included."""
    spent = 0
    for first in range(0, size, BATCH):
        events = [posted(number) for number in range(first, min(first + BATCH, size))]
        began = time.perf_counter()
        with store.database.writing() as connection, store.locked(connection, workspace) as uow:
            uow.emit("bench", *events)
        spent += time.perf_counter() - began
    return 1000 * spent / size


def level(store, workspace, posts):
    """Post until the open block is half full, since every query scans it. Returns how many posts there then are."""
    with store.database.reading() as connection:
        extent = Index(current_view(store.database, connection, workspace)).extent
    while not 0 <= extent.unsealed_terms - HALF_A_BLOCK < 2000:
        with store.database.writing() as connection, store.locked(connection, workspace) as uow:
            uow.emit("bench", *map(posted, range(posts, posts := posts + 10)))
            extent = Index(uow).extent
    return posts


def build(url, size):
    """Returns the workspace, the number of its threads, and the writer's cost for each."""
    with closing(open_store(url)) as store:
        workspace = prepare(store, None).id
        writing = grow(store, workspace, size)
        posts = level(store, workspace, size)
        if url.startswith("postgresql"):
            with store.database.writing() as connection:
                connection.exec_driver_sql("ANALYZE")  # As autovacuum does within a minute.
    return workspace, posts, writing


def ask(store, workspace, words):
    began = time.perf_counter()
    with store.database.reading() as connection:
        found = shortlist(current_view(store.database, connection, workspace), READER, DiscoveryQuery(q=words))
    assert bool(found.candidates) == (words != QUERIES["no match"]), words
    return 1000 * (time.perf_counter() - began), [(each.id, each.score) for each in found.candidates]


def compare(name, urls, built):
    """Returns each query's growth and answers. The two sizes take turns, so that noise meets both alike."""
    (small, few, _), (large, many, writing) = built
    print(f"\n{name}: {writing:.2f} ms of the writer for each post\n{'threads':26}{few:>10,}{many:>10,}")
    growths, answers = [], []
    with closing(open_store(urls[0])) as one, closing(open_store(urls[1])) as other:
        for query, words in QUERIES.items():
            runs = [(ask(one, small, words), ask(other, large, words)) for _ in range(RUNS)]
            before, after = (statistics.median(run[size][0] for run in runs) for size in (0, 1))
            print(f"{query:26}{before:7.1f} ms{after:7.1f} ms  {after / before:.2f} times")
            growths.append(after / before)
            answers += [answer for _, answer in runs[0]]
    return growths, answers


def main(largest):
    sizes = (largest // 10, largest)
    with tempfile.TemporaryDirectory() as folder, Cluster() as cluster, ProcessPoolExecutor(2) as pool:
        urls = {
            "SQLite": [f"sqlite:///{folder}/{size}.db" for size in sizes],
            "PostgreSQL": [cluster.new_database() for _ in sizes],
        }
        building = {name: pool.map(build, own, sizes) for name, own in urls.items()}
        built = {name: list(each) for name, each in building.items()}
        growths, answers = zip(*(compare(name, urls[name], built[name]) for name in urls), strict=True)
    worst, agree = max(map(max, growths)), answers[0] == answers[1]
    print(f"\nAt worst {worst:.2f} times, of {MOST_GROWTH} allowed. The databases {'agree' if agree else 'DIFFER'}.")
    return 0 if worst <= MOST_GROWTH and agree else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
