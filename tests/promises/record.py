"""Records what a release offered, from its own code.

Run: python -m tests.promises.record COMMIT
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.promises.releases import FOLDER, released

_WIDTH = 200


def surface_of(source):
    with tempfile.TemporaryDirectory() as scratch, source.server(Path(scratch) / "home") as server:
        reaching = {"home": server.home, "url": server.url, "token": server.tokens["admin"]}
        return json.loads(source.python(FOLDER / "surface.py", **reaching))


def recorded(commit):
    return json.loads((FOLDER / commit / "surface.json").read_text())


def _written(value, indent=""):
    """JSON in which whatever fits on a line has one."""
    line = json.dumps(value)
    if len(line) <= _WIDTH or not isinstance(value, dict):
        return line
    members = (f"{indent} {json.dumps(key)}: {_written(each, indent + ' ')}" for key, each in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


if __name__ == "__main__":
    commit = sys.argv[1]
    (FOLDER / commit / "surface.json").write_text(_written(surface_of(released(commit))) + "\n")
