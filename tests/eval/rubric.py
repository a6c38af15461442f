"""Measures the default judge and `resume` on labelled texts: `python -m tests.eval.rubric [FOLDER]`.

A FOLDER of further real notes, laid out as those in `../shared` are, is scored as well.
Only totals are printed, so running it reveals nothing about the texts that are kept for scoring.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.rubric.judge import Draft, judge
from tests.eval import notes
from tests.support.shared import SHARED

HERE = Path(__file__).parent
# Real notes are labelled with their length aside.
TOPIC = replace(HANDOFFS, constraints=replace(HANDOFFS.constraints, max_words=10_000))
TIMED_WORDS = 150


def load(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def written_sets():
    """Each set of model-written texts: its name, whether the judge was trained or tuned on it, and its examples."""
    yield "tuning.jsonl", True, load(HERE / "tuning.jsonl")
    yield "second_tuning.jsonl", True, load(HERE / "second_tuning.jsonl")
    yield "third_tuning.jsonl", True, load(HERE / "third_tuning.jsonl")
    yield "unseen.jsonl", False, load(HERE / "unseen.jsonl")
    if (shared := SHARED / "data/rubric/examples.jsonl").exists():
        for name, parity in (("odd", 1), ("even", 0)):
            half = [example for example in load(shared) if int(example["id"][-1]) % 2 == parity]
            yield f"examples.jsonl, {name} ids", name == "odd", half


def judged(example):
    return example | {"outcome": judge(TOPIC, Draft(example["body"], parent=example.get("parent"))).outcome}


def share(part, whole):
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def report(title, results):
    """Print the figures of one set, and return the shares of texts judged right and of good texts refused."""
    good = [result["outcome"] for result in results if result["expected"] == "accept"]
    bad = [result["outcome"] for result in results if result["expected"] == "reject"]
    refused, admitted = good.count("reject"), bad.count("accept")
    right = len(results) - refused - admitted
    print(f"{title}\n  right {share(right, len(results))}", end=", ")
    print(f"bad texts accepted {share(admitted, len(bad))}, good texts refused {share(refused, len(good))}")
    return right / len(results), refused / len(good)


def report_parts(real):
    """Print what `resume` shows, and return the shares of stated parts found and of others invented."""
    counts = notes.part_outcomes(real)
    unstated = counts["invented"] + counts["left out"]
    stated = counts.total() - unstated
    print(f"  resume: stated parts found {share(counts['found'], stated)}", end=", ")
    print(f"shown in other words {counts['other words']}, other parts invented {share(counts['invented'], unstated)}")
    return counts["found"] / stated, counts["invented"] / unstated


def milliseconds():
    """The median CPU time of a verdict on distinct posts of `TIMED_WORDS` words."""
    posts = [each["body"] for each in load(HERE / "second_tuning.jsonl") if each["kind"] == "post"]
    times = []
    for start in range(len(posts) - 5):
        draft = Draft(" ".join(" ".join(posts[start:]).split(" ")[:TIMED_WORDS]))
        started = time.process_time()
        judge(HANDOFFS, draft)
        times.append(time.process_time() - started)
    return statistics.median(times) * 1000


def report_real(title, real):
    """Print the figures of real notes, and return their results and which targets they meet."""
    results = [judged(note) for note in notes.with_twins(real)]
    right, _ = report(f"real notes with their mended twins: {title}", results)
    found, invented = report_parts(real)
    return results, {
        "at least 80% of real notes and twins right": right >= 0.80,
        "at least 80% of stated parts found": found >= 0.80,
        "at most 10% of other parts invented": invented <= 0.10,
    }


def main(folder=None):
    real = notes.labelled(Path(folder)) if folder else []
    if real:
        report_real(folder, real)
    if notes.FOLDER.exists():
        report_real("study half, TUNED ON", notes.real_notes("study"))
        if real:
            report_real("scoring half", notes.real_notes("scoring"))
        real += notes.real_notes("scoring")
    else:
        print("../shared is absent, so its real notes and examples.jsonl are left out.")
    unseen, targets = report_real("all that are kept for scoring", real) if real else ([], {})
    for name, tuned_on, examples in written_sets():
        results = [judged(example) for example in examples]
        report(f"{name}: {'TRAINED OR TUNED ON' if tuned_on else 'for scoring only'}", results)
        unseen += [] if tuned_on else results
    right, refused = report("All texts kept for scoring", unseen)
    spent = milliseconds()
    print(f"A verdict on {TIMED_WORDS} words takes {spent:.2f} ms of CPU time.\n")
    targets["at least 88% of all texts right"] = right >= 0.88
    targets["at most 7% of good texts refused"] = refused <= 0.07
    targets["at most 5 ms for a verdict"] = spent <= 5
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED':8}{target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
