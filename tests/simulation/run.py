"""The long run of the simulation: many episodes, each with a seed of its own."""

import argparse
import os
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from hashlib import sha256
from math import ceil

from tests.simulation.checker.tally import Tally
from tests.simulation.episode import run_episode
from tests.simulation.planted import PLANTS

OPERATIONS, FAULTS, EPISODE = 1_000_000, 2000, 5000
_GROUPS = ("operations", "refusals", "faults", "mishaps of clients", "events", "notices", "cases")
_VIOLATIONS_SHOWN = 5


def outcomes(asked, total):
    """Episodes in the order of their seeds, until `total` has enough. The number of processes changes nothing."""
    seed, play = asked.seed, partial(run_episode, operations=asked.episode, plant=asked.plant)
    with ProcessPoolExecutor(asked.processes) as pool:
        while (lacking := asked.operations - total.total("operations")) > 0 or total.total("faults") < asked.faults:
            seeds = range(seed, seed := seed + max(1, ceil(lacking / asked.episode)))
            yield from pool.map(play, seeds)


def command(asked, seed, operations, faults):
    plant = f" --plant {asked.plant}" if asked.plant else ""
    options = f"--seed {seed} --operations {operations} --faults {faults} --episode {asked.episode}{plant}"
    return f"make simulate ARGS='{options}'"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="of the first episode")
    parser.add_argument("--operations", type=int, default=OPERATIONS, help="at least so many in all")
    parser.add_argument("--faults", type=int, default=FAULTS, help="at least so many in all")
    parser.add_argument("--episode", type=int, default=EPISODE, help="operations on one database, before its calm end")
    parser.add_argument("--processes", type=int, default=os.cpu_count(), help="each plays one episode at a time")
    parser.add_argument("--plant", choices=PLANTS, help="break the product in this way, to see the checker fail")
    asked = parser.parse_args()
    if min(asked.operations, asked.episode, asked.processes) < 1:
        parser.error("--operations, --episode and --processes must be 1 or more")

    print(f"To repeat this run: {command(asked, asked.seed, asked.operations, asked.faults)}", flush=True)
    total, roots, episodes, began = Tally(), sha256(), 0, time.monotonic()
    for outcome in outcomes(asked, total):
        total.counts += outcome.tally.counts
        roots.update(outcome.root.encode())
        episodes += 1
        print(f"seed {outcome.seed}: root {outcome.root[:16]}, {total.total('operations'):,} operations", flush=True)
        if violations := outcome.tally.violations:
            total.violations += violations
            print(*violations[:_VIOLATIONS_SHOWN], sep="\n")
            print(f"To repeat this episode: {command(asked, outcome.seed, 1, 0)}")
            break
    for group in _GROUPS:
        print(f"\n{total.total(group):>11,} {group}")
        for name, count in total.group(group).items():
            print(f"{count:>11,}   {name}")
    print(
        f"\n{total.total('operations'):,} operations, {total.total('faults'):,} faults and "
        f"{len(total.violations)} violations in {episodes} episodes. The digest of their roots is "
        f"{roots.hexdigest()[:16]}.\nIt took {time.monotonic() - began:.0f} seconds, and {_cpu_seconds():.0f} of CPU."
    )
    return bool(total.violations)


def _cpu_seconds():
    return sum(os.times()[:4])


if __name__ == "__main__":
    sys.exit(main())
