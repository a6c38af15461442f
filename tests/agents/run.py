"""Installs the Codex CLI into a scratch folder, and runs `with_codex.py` where there is no network but loopback."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = "0.177.3"
_ISOLATED = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("--version", default=VERSION, help="of Codex, or `latest` (default: %(default)s)")
    parser.add_argument("--codex", type=Path, help="a Codex that is installed already")
    options, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not options.codex:
            subprocess.run(["npm", "install", "--prefix", scratch, f"@openai/codex@{options.version}"], check=True)
        codex = (options.codex or Path(scratch, "node_modules/.bin/codex")).absolute()
        tests = [sys.executable, "-m", "pytest", Path(__file__).with_name("with_codex.py"), *rest]
        sys.exit(subprocess.run([*_ISOLATED, *tests], env=os.environ | {"CODEX_UNDER_TEST": str(codex)}).returncode)


if __name__ == "__main__":
    main()
