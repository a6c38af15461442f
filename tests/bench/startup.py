"""How long commands take to start, each beside the imports that it cannot do without. It may take 2 times as long."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.handoffs import repository
from tests.support.servers import ServerProcess

ROUNDS = 21
TARGET = 2
PASSDOWN = (sys.executable, "-m", "passdown")
HOOK = (Path(sys.executable).with_name("passdown-hook"), "claude")
EDIT = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "held/a.py"}}
# Each group starts with its yardstick. A command has its input, and what its output must hold.
GROUPS = [
    {
        "import httpx, msgspec": ((sys.executable, "-c", "import httpx, msgspec"), None, ""),
        "passdown --help": ((*PASSDOWN, "--help"), None, "Usage"),
        "passdown list": ((*PASSDOWN, "list"), None, ""),
    },
    {
        "import json, http.client": ((sys.executable, "-c", "import json, http.client"), None, ""),
        "passdown-hook, an edit": (HOOK, EDIT, "deny"),
        "passdown-hook, any tool": (HOOK, {"hook_event_name": "PostToolUse"}, ""),
        "passdown-hook, a start": (HOOK, {"hook_event_name": "SessionStart"}, "Held: 1"),
    },
]


def main():
    commands = {name: command for group in GROUPS for name, command in group.items()}
    taken = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder) / "passdown") as server:
        # An installed package is compiled, so this one must be too.
        environment = {name: value for name, value in server.environment.items() if name != "PYTHONDONTWRITEBYTECODE"}
        del environment["PASSDOWN_HOME"]  # Most users have the default, which takes time to find.
        environment |= {"HOME": folder, "XDG_DATA_HOME": folder}
        there = {"env": environment, "cwd": repository(Path(folder)), "check": True, "capture_output": True}
        server.join("bo").claim("path:held/")
        subprocess.run([*PASSDOWN, "setup", "claude"], **there)
        subprocess.run([*PASSDOWN, "claim", "path:own/"], **there)
        for _ in range(ROUNDS):
            for name, (arguments, event, expected) in commands.items():
                began = time.perf_counter()
                done = subprocess.run(arguments, input=json.dumps(event), text=True, **there)
                taken[name].append(time.perf_counter() - began)
                if expected not in done.stdout or done.stderr:
                    sys.exit(f"{name} did not do its work: {done.stdout}{done.stderr}")
    ratios = []
    for group in GROUPS:
        medians = [statistics.median(taken[name]) for name in group]
        for name, median in zip(group, medians, strict=True):
            ratios.append(median / medians[0])
            print(f"{name:26}{median * 1000:5.0f} ms  x{ratios[-1]:.2f}")
    sys.exit(max(ratios) > TARGET)


if __name__ == "__main__":
    main()
