"""The server's settings, read from the environment once."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_network
from pathlib import Path
from typing import Literal, Self, TypeAlias, get_args
from urllib.parse import urlsplit

from passdown.environment import home, named_path, variable
from passdown_domain.errors import invalid
from passdown_domain.limits import limit
from passdown_domain.webhooks.networks import Network

RATE_DEFAULT = limit("requests_per_token_default_per_second", 20_000)

LogLevel: TypeAlias = Literal["info", "warning", "error"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is a variable: `rate_limit` is `PASSDOWN_RATE_LIMIT`. The model judge checks its own four."""

    home: Path
    database_url: str = field(repr=False)
    signing_key_file: Path
    admin_token: str | None = field(repr=False)
    public_url: str | None
    log_level: LogLevel
    rate_limit: float
    webhook_allow: tuple[Network, ...]
    judge_url: str | None = field(repr=False)
    judge_model: str | None
    judge_key: str | None = field(repr=False)
    judge_timeout_seconds: str | None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        get, folder = partial(variable, environment=environment), home(environment)
        return cls(
            home=folder,
            database_url=get("DATABASE_URL") or f"sqlite:///{folder / 'passdown.db'}",
            signing_key_file=named_path("SIGNING_KEY_FILE", environment) or folder / "signing-key.pem",
            admin_token=get("ADMIN_TOKEN"),
            public_url=_public_url(get("PUBLIC_URL")),
            log_level=_log_level(get("LOG_LEVEL") or "info"),
            rate_limit=_rate(get("RATE_LIMIT")),
            webhook_allow=_networks(get("WEBHOOK_ALLOW") or ""),
            judge_url=get("JUDGE_URL"),
            judge_model=get("JUDGE_MODEL"),
            judge_key=get("JUDGE_KEY"),
            judge_timeout_seconds=get("JUDGE_TIMEOUT_SECONDS"),
        )


def _public_url(typed: str | None) -> str | None:
    if typed is None:
        return None
    url = typed if "://" in typed else f"https://{typed}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and parts.username is None:
            return url
    raise invalid("PASSDOWN_PUBLIC_URL", "must be an address such as https://passdown.example.org.")


def _log_level(typed: str) -> LogLevel:
    levels: tuple[LogLevel, ...] = get_args(LogLevel)
    for level in levels:
        if level == typed.lower():
            return level
    raise invalid("PASSDOWN_LOG_LEVEL", "must be info, warning or error.")


def _rate(typed: str | None) -> float:
    with suppress(ValueError):
        if 0 < (rate := float(typed or RATE_DEFAULT)) < float("inf"):
            return rate
    raise invalid("PASSDOWN_RATE_LIMIT", "must be a number above 0.")


def _networks(typed: str) -> tuple[Network, ...]:
    try:
        return tuple(ip_network(each, strict=False) for each in typed.replace(",", " ").split())
    except ValueError:
        raise invalid("PASSDOWN_WEBHOOK_ALLOW", "must list networks with commas, as in 127.0.0.0/8,::1.") from None
