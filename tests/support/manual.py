"""Playing the manual's `console` examples, and holding what the commands print against what the page shows.

A line `ada$ COMMAND` is a command, and its prompt says who types it. The lines under it are its whole output, in which
`…` stands for any text. A command with no lines under it must only succeed. An id that is shown as `th_3f9c…` means,
in the commands and outputs that follow, the id that was really printed there. `pdt_…` means the last token printed.
"""

import re
from dataclasses import dataclass

from tests.support.shared import ROOT

_ID = r"\b[a-z]{2}_[0-9a-f]{4}\b"


@dataclass
class Step:
    prompt: str
    command: str
    shown: str


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def steps(page):
    _, *parts = re.split(r"(?m)^([\w-]*)\$ (.*)\n", "".join(blocks(page, "console")))
    return [Step(*parts[at : at + 3]) for at in range(0, len(parts), 3)]


def play(page, run):
    """`run(prompt, command, token)` gives a command's exit status and output. `token` is the last that was printed."""
    ids, token = {}, ""
    assert steps(page), f"{page} has no example"
    for step in steps(page):
        command = re.sub(_ID, lambda short: ids[short[0]], step.command).replace("pdt_…", token)
        status, output = run(step.prompt, command, token)
        told = f"{page}\n{step.prompt}$ {step.command}\n{output}"
        assert (status != 0) == step.shown.startswith(("Error: ", "Reject: ")), told
        if step.shown.strip():
            found = re.fullmatch(_pattern(step.shown, ids), output.strip() + "\n")
            assert found, told
            ids.update(found.groupdict())
        token = [token, *re.findall(r"pdt_[\w-]+", output)][-1]


def _pattern(shown, ids):
    named = set()

    def piece(text):
        if not re.fullmatch(f"{_ID}…", text):
            return {"…": ".*?"}.get(text, re.escape(text))
        short = text[:-1]
        if short in ids:
            return ids[short]
        if short in named:
            return f"(?P={short})"
        named.add(short)
        return f"(?P<{short}>{short[:3]}[0-9a-f]+)"

    return "".join(
        r"(?:.*\n)*?" if line.strip() == "…" else "".join(map(piece, re.split(f"({_ID}…|…)", line))) + r"\n"
        for line in shown.strip().splitlines()
    )
