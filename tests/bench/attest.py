"""What `passdown attest` adds to a command in a large, clean repository. The target is under a second.

Run: python -m tests.bench.attest [--files 50000] [--rounds 7]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.handoffs import git, repository
from tests.support.servers import ADMIN_TOKEN, ServerProcess, clean_environment

TARGET_SECONDS = 1
_IN_A_FOLDER = 25


def fill(root, files):
    """Files of 2 KB that all differ, three folders deep. They are from yesterday, as most files in a clone are."""
    for number in range(files - len(git(root, "ls-files").splitlines())):
        folder = root / f"packages/part_{number // 1000}/module_{number // _IN_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (path := folder / f"source_{number}.py").write_text(f"value = {number:<8}\n" * 120)
        os.utime(path, (time.time() - 86400,) * 2)
    git(root, "add", "-A")
    git(root, "-c", "gc.auto=0", "commit", "-qm", "Fill")
    git(root, "repack", "-adq")


def seconds(command, root, environment):
    start = time.perf_counter()
    subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args(arguments)
    attest = [sys.executable, "-m", "passdown", "attest", "--", "true"]
    with tempfile.TemporaryDirectory() as scratch, ServerProcess(Path(scratch) / "server") as server:
        root = repository(Path(scratch))
        fill(root, options.files)
        where = root, clean_environment(home=Path(scratch) / "home", url=server.url, token=ADMIN_TOKEN)
        added = [seconds(attest, *where) - seconds(["true"], *where) for _ in range(options.rounds)]
        recorded = [(each.files.count, each.files.uncommitted) for each in server.admin.each(server.admin.observations)]
    assert recorded == [(options.files, False)] * options.rounds, "a run was not recorded over all the files"
    median = statistics.median(added)
    print(f"{options.files:,} files, {options.rounds} rounds: attest adds {median:.2f} s (at most {max(added):.2f} s)")
    return int(median >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
