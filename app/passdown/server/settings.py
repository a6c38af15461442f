"""What the environment says about where things are."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from passdown_domain.errors import invalid

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7277


@dataclass(frozen=True)
class Settings:
    """The variables that start with `PASSDOWN_`. One that is empty counts as unset."""

    environment: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)

    def get(self, name: str) -> str | None:
        return self.environment.get(f"PASSDOWN_{name}", "").strip() or None

    @property
    def home(self) -> Path:
        """Where the data and the client's profiles are kept."""
        if home := self.get("HOME"):
            return Path(home).expanduser().absolute()
        import platformdirs  # Only here, to keep the start of a client command short.

        return platformdirs.user_data_path("passdown", appauthor=False)

    @property
    def log_level(self) -> str:
        level = (self.get("LOG_LEVEL") or "info").lower()
        if level not in ("info", "warning", "error"):
            raise invalid("PASSDOWN_LOG_LEVEL", "must be info, warning or error.")
        return level

    def positive(self, name: str, default: float) -> float:
        with suppress(ValueError):
            if 0 < (number := float(self.get(name) or default)) < float("inf"):
                return number
        raise invalid(f"PASSDOWN_{name}", "must be a number above 0.")

    @property
    def database_url(self) -> str:
        return self.get("DATABASE_URL") or f"sqlite:///{self.home / 'passdown.db'}"
