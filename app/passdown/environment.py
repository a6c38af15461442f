"""The `PASSDOWN_` variables that clients read too. The server's own are in `passdown.server.settings`."""

import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from passdown_domain.errors import invalid

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7277


def variable(name: str, environment: Mapping[str, str] = os.environ) -> str | None:
    """The value of `PASSDOWN_NAME`. One that is empty counts as unset."""
    return environment.get(f"PASSDOWN_{name}", "").strip() or None


def named_path(name: str, environment: Mapping[str, str] = os.environ) -> Path | None:
    """The path in `PASSDOWN_NAME`."""
    named = variable(name, environment)
    try:
        return Path(named).expanduser().absolute() if named else None
    except RuntimeError:
        raise invalid(f"PASSDOWN_{name}", "starts with a ~ that is nobody's home. Give the whole path.") from None


def home(environment: Mapping[str, str] = os.environ) -> Path:
    """Where the data and the client's profiles are kept."""
    if named := named_path("HOME", environment):
        return named
    import platformdirs  # Only here, to keep the start of a client command short.

    return platformdirs.user_data_path("passdown", appauthor=False)


def profiles_file() -> Path:
    return home() / "profiles.json"


def leases_folder(top: Path, workspace_id: str, name: str) -> Path:
    """Where the leases are noted that one participant took in one working copy."""
    return home() / "leases" / sha256(os.fsencode(f"{top}\n{workspace_id}\n{name}")).hexdigest()[:24]
