"""Passdown: handoffs, fenced leases and an audit log.

The public names are those here, in `passdown.errors` and in `passdown.types`. All other modules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AsyncClient",
    "Client",
    "LeaseHeld",
    "LeaseLost",
    "PassdownError",
    "Refusal",
    "RubricRejected",
    "Unreachable",
]

if TYPE_CHECKING:
    from passdown.client.clients import AsyncClient, Client
    from passdown.errors import LeaseHeld, LeaseLost, PassdownError, Refusal, RubricRejected, Unreachable
else:

    def __getattr__(name: str) -> object:
        """Import on first use. `passdown-hook` runs at every edit, and cannot afford the client's libraries."""
        if name in ("errors", "types"):
            return import_module(f"passdown.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'passdown' has no attribute {name!r}")
        return getattr(import_module("passdown.client.clients" if name.endswith("Client") else "passdown.errors"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, "errors", "types"})
