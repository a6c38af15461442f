"""The names of repositories. No rule on URLs unites all addresses of one, so a claim may give several names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import TypeAlias
from urllib.parse import unquote

from passdown_domain.errors import invalid
from passdown_domain.leases.resources import valid_line
from passdown_domain.limits import limit

ALIASES_MAX = limit("repository_aliases_max", 16)

# The comparable names of one repository. With none, a claim is in every repository.
Scope: TypeAlias = frozenset[str]
ANYWHERE: Scope = frozenset()

_URL = re.compile(r"(?:\w+::)?[\w+.-]+://(?:.*@)?(?P<host>\[[^]]*\]|[^/:]+)(?::\d*)?(?P<path>[^?#]*).*", re.DOTALL)
# As in git, a slash before the first colon makes it a path. So does a drive letter.
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>\[[^]]*\]|[^/:]{2,}):(?P<path>.*)", re.DOTALL)
_SIDE_DOOR = re.compile(r"^(?:www|ssh|altssh)\.(?=.+\.)")
_BITBUCKET = re.compile(r"^([^/]+)/scm/(?=[^/]+/[^/]+$)")  # Its own servers add this over https only.
_AZURE = re.compile(r"^(dev\.azure\.com)/(?:v3/)?([^/]+/[^/]+)/(?:_git/)?")


def normalize_remote(url: str) -> str | None:
    """A remote's URL as `host/owner/name`, with no scheme, credentials or port. A local path gives None."""
    found = None if url.startswith("file://") else _URL.fullmatch(url) or _SCP.fullmatch(url)
    if found is None:
        return None
    return _plain(found["host"].lower(), unquote(found["path"]).lower())


def _plain(host: str, path: str) -> str:
    parts = [_SIDE_DOOR.sub("", host), *path.split("/")]
    return _AZURE.sub(r"\1/\2/", "/".join(filter(None, parts)).removesuffix(".git").rstrip("/"))


REPOSITORY_MAX = limit("repository_max_bytes", 512)


def normalize_repository(typed: str) -> str:
    """A remote's URL in its one spelling. Any other name stays as it is."""
    return normalize_remote(typed.strip()) or typed.strip()


def valid_repository(typed: str | None, field: str = "repository") -> str | None:
    return valid_line(normalize_repository(typed), field, REPOSITORY_MAX) if typed and typed.strip() else None


def valid_aliases(repository: str | None, typed: Sequence[str] | None) -> tuple[str, ...]:
    """The further names of `repository`, each once."""
    if typed and len(typed) > ALIASES_MAX:
        raise invalid("repository_aliases", f"may name at most {ALIASES_MAX}.")
    names = (valid_repository(each, f"repository_aliases[{i}]") for i, each in enumerate(typed or ()))
    aliases = tuple(name for name in dict.fromkeys(names) if name and name != repository)
    if aliases and repository is None:
        raise invalid("repository_aliases", "needs a `repository`. Give one of the names there.")
    return aliases


@lru_cache(maxsize=4096)
def comparable(name: str) -> str:
    """What is left of a name without all that two spellings of it may differ in. Stored names may be any URL."""
    bare = unquote(normalize_repository(name))
    host, _, path = bare.lower().partition("/")
    return _BITBUCKET.sub(r"\1/", _plain(host.partition(":")[0] if path else host, path))


def scope_of(repository: str | None, aliases: Sequence[str] = ()) -> Scope:
    return frozenset(map(comparable, (repository, *aliases))) if repository else ANYWHERE


def tags_of(scope: Scope) -> frozenset[str]:
    """The same scope with a short hash for each name, for where it is kept many times."""
    return frozenset(blake2b(name.encode(), digest_size=8).hexdigest() for name in scope)


def meet(one: Scope, other: Scope) -> bool:
    """Whether two claims may be in the same repository."""
    return not one or not other or not one.isdisjoint(other)


def valid_scope(repository: str | None, aliases: str | None) -> Scope:
    """The scope that a query asks about. Its aliases have spaces between them."""
    name = valid_repository(repository)
    return scope_of(name, valid_aliases(name, (aliases or "").split()))
