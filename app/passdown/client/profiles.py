"""Saved servers and tokens, in a file that only its owner can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from passdown import environment
from passdown.client import working_copies
from passdown.client.working_copies import Member, Vacancy
from passdown.environment import DEFAULT_HOST, DEFAULT_PORT
from passdown.private_files import write_private
from passdown_domain.errors import Malformed, Unauthenticated, invalid
from passdown_domain.identity.participants import hash_token
from passdown_domain.text import decode_text

DEFAULT = "default"


class Profile(Struct, frozen=True, omit_defaults=True):
    """`served` marks the profile that `passdown serve` keeps pointed at itself. `passdown login` notes the `role`."""

    url: str
    token: str
    served: bool = False
    role: str | None = None


class Profiles(Struct):
    """`enrolling` has the name that a worktree is asking for, until it has its member."""

    current: str = DEFAULT
    profiles: dict[str, Profile] = msgspec.field(default_factory=dict)
    working_copies: dict[str, Member] = msgspec.field(default_factory=dict)
    enrolling: dict[str, str] = msgspec.field(default_factory=dict)

    def free_name(self, name: str) -> str:
        return next(each for n in count(1) if (each := name if n == 1 else f"{name}-{n}") not in self.profiles)


class NoMember(Exception):
    """This working copy has no member yet. A client meets this by asking `enrolment`, and never passes it on."""

    def __init__(self, vacancy: Vacancy, url: str | None) -> None:
        self.vacancy, self.url = vacancy, url


def path() -> Path:
    return environment.profiles_file()


def load() -> Profiles:
    file = path()
    try:
        return msgspec.json.decode(decode_text(file.read_bytes(), str(file)), type=Profiles)
    except (FileNotFoundError, NotADirectoryError):
        return Profiles()
    except (OSError, msgspec.DecodeError) as error:
        raise Malformed(f"Cannot read {file} ({error}). Mend it, or remove it and log in again.") from None


def store(saved: Profiles) -> None:
    write_private(path(), msgspec.json.format(msgspec.json.encode(saved)) + b"\n")


@contextmanager
def changing() -> Iterator[Profiles]:
    """Load, and store afterwards. Several worktrees may be set up at once, and none may lose its token."""
    from filelock import FileLock  # Only here, to keep the start of a client command short.

    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path().with_suffix(".lock"), mode=0o600):
        saved = load()
        yield saved
        store(saved)


def save(name: str, profile: Profile) -> None:
    """Keep a profile, and make it the current one."""
    with changing() as saved:
        saved.profiles[name], saved.current = profile, name


def add(name: str, profile: Profile, *, current: bool = True) -> str:
    """Keep a profile under a name that is free, so that no saved token is lost. Returns that name."""
    with changing() as saved:
        name = saved.free_name(name)
        saved.profiles[name], saved.current = profile, name if current else saved.current
    return name


def replace_token(old_hash: str, new: str) -> list[str]:
    """Put a new token in every profile that had the one that it replaces, and name those."""
    names = [name for name, profile in load().profiles.items() if hash_token(profile.token) == old_hash]
    if names:
        with changing() as saved:
            saved.profiles |= {name: replace(saved.profiles[name], token=new) for name in names}
            for folder, member in saved.working_copies.items():
                if member.added_with == old_hash:
                    saved.working_copies[folder] = replace(member, added_with=hash_token(new))
    return names


def locate(url: str | None, token: str | None, name: str | None, *, as_member: bool = True) -> tuple[str, str]:
    """The server and the token: those given, else a named profile's, the environment's, this working copy's member's,
    or the current profile's. Without `as_member`, the working copy plays no part.
    """
    if name is None:
        given = token
        url, token, name = (
            url or environment.variable("URL"),
            token or environment.variable("TOKEN"),
            environment.variable("PROFILE"),
        )
        if as_member and not given and (member := _member_instead_of(token, name)):
            if isinstance(member, Vacancy):
                raise NoMember(member, url)
            token, name = None, member.profile
    profile = None if url and token else _chosen(name)
    url = valid_url(url or (profile.url if profile else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"))
    # A saved token is sent only to the server that it was saved for.
    if not token and profile and (url == profile.url or (is_loopback(url) and is_loopback(profile.url))):
        token = profile.token
    if not token:
        raise Unauthenticated(
            f"There is no token for {url}. Set PASSDOWN_TOKEN, run `passdown login`, "
            "or start a server of your own with `passdown serve`."
        )
    token = token.strip()
    if not (token.isascii() and token.isprintable() and token):
        raise Unauthenticated("The token holds characters that no token has. Copy it again.")
    return url, token


def valid_url(typed: str) -> str:
    url = typed.strip().rstrip("/")
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise invalid("url", f"must be like http://{DEFAULT_HOST}:{DEFAULT_PORT} or https://passdown.example.org.")


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _member_instead_of(token: str | None, name: str | None) -> Member | Vacancy | None:
    """The environment comes first, except with the token that ran the setup: agents inherit that shell."""
    if not token and not name:
        return working_copies.member_here(load().working_copies)
    try:
        saved = load()
    except Malformed:
        return None
    found = working_copies.member_here(saved.working_copies)
    member = found.sponsor if isinstance(found, Vacancy) else found
    token = token or (saved.profiles[name].token if name in saved.profiles else "")
    return found if member and member.added_with == hash_token(token) else None


def _chosen(name: str | None) -> Profile | None:
    saved = load()
    if name is not None and name not in saved.profiles:
        raise invalid("profile", f"names none that is saved. These are: {', '.join(saved.profiles) or 'none'}.")
    return saved.profiles.get(name or saved.current)
