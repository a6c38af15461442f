"""Named limits. Each is declared beside the rule that enforces it, and the policy reports them all."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

import passdown_domain

_declared: dict[str, int] = {}


def limit(name: str, value: int) -> int:
    """Declare a limit and return its value. The name ends in its unit."""
    if _declared.setdefault(name, value) != value:
        raise ValueError(f"the limit {name} is declared twice")
    return value


@cache
def declared() -> dict[str, int]:
    """Every limit, by name.

    The server imports all of its own modules at the start, but only some of the domain's. Those are loaded here, and a
    limit that only a client enforces is declared in the domain, so the answer does not depend on who asks.
    """
    for module in walk_packages(passdown_domain.__path__, "passdown_domain."):
        import_module(module.name)
    return dict(sorted(_declared.items()))
