"""Passdown beside etcd, on loopback. It exits with 1 if a target is missed. docs/performance.md gives the method."""

import argparse
import os
import platform
import signal
import sys
import tempfile
from pathlib import Path

from tests.bench import etcd, long_log, side_by_side
from tests.bench.report import table
from tests.support import postgres


def positive(kind):
    def number(text):
        if not 0 < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError("must be above 0")
        return kind(text)

    number.__name__ = kind.__name__  # For argparse's "invalid int value".
    return number


def options(arguments):
    parser = argparse.ArgumentParser(
        "tests.bench.run", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--only", choices=("side-by-side", "long-log", "both"), default="both", help="the part to run")
    parser.add_argument("--rounds", type=positive(int), default=7, help="times that each load is measured")
    parser.add_argument("--seconds", type=positive(float), default=1.5, help="the length of one measurement")
    parser.add_argument("--minutes", type=positive(float), default=10, help="the least time to load the long log")
    parser.add_argument("--events", type=positive(int), default=1_000_000, help="the least size of the long log")
    parser.add_argument("--long-log-on", choices=("sqlite", "postgres"), default="sqlite", help="its database")
    chosen = parser.parse_args(arguments)
    if sys.platform != "linux":
        parser.error("this needs Linux, where it reads the servers' memory")
    if chosen.only != "long-log" and not etcd.installed():
        parser.error("etcd is not on the PATH. On Debian: apt install etcd-server")
    if (chosen.only != "long-log" or chosen.long_log_on == "postgres") and not postgres.programs():
        parser.error("PostgreSQL's server programs were not found. On Debian: apt install postgresql")
    return chosen


def main(arguments=None):
    chosen, targets = options(arguments), []
    print(
        f"{os.cpu_count()} cores, Python {platform.python_version()}, rounds: {chosen.rounds} × {chosen.seconds:g} s."
    )
    with tempfile.TemporaryDirectory(prefix="passdown-bench-") as folder:
        shared = Path(folder), chosen.rounds, chosen.seconds
        if chosen.only != "long-log":
            targets += side_by_side.run(*shared)
        if chosen.only != "side-by-side":
            targets += long_log.run(*shared, chosen.minutes, chosen.events, chosen.long_log_on == "postgres")
    table("Targets", ("ratio", "median (lowest to highest)", "target", ""), [each.row for each in targets])
    return 0 if all(each.met for each in targets) else 1


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that this too stops the servers.
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted. The servers are stopped, and their files removed.")
