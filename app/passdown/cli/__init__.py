"""The command lines. They translate; no rule lives here."""

import sys

# httpx loads its own optional command line, with rich and pygments, if it can. That is a sixth of a command's time.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
