"""Time the secret scan. From the repository's root: python -m tests.bench.scan_secrets [CHARACTERS]"""

import sys
from time import process_time
from timeit import repeat

from passdown_domain.secrets.scan import find_secret
from tests.support.secret_samples import SENTENCE, hostile


def microseconds(text, number=1):
    return min(repeat(lambda: find_secret(text), timer=process_time, number=number, repeat=3)) / number * 1e6


def main(size):
    for text in ("exclusive", "path:src/app/main.py", SENTENCE * 8, (SENTENCE * size)[:size]):
        print(f"ordinary, {len(text)} characters: {microseconds(text, 1 + 100_000 // len(text)):.1f} µs")
    small = hostile(size // 4)
    costs = [(microseconds(text), microseconds(small[unit]), unit) for unit, text in hostile(size).items()]
    for whole, quarter, unit in sorted(costs, reverse=True)[:3]:
        print(f"{unit!r} repeated: {whole / 1000:.1f} ms, and {quarter / 1000:.1f} ms at a quarter the size")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 256 * 1024)
