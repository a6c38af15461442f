"""Working out what `passdown-hook` needs to know of the working copy that this runs in. The hook starts it."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import getproxies

import certifi

from passdown import Client, Unreachable, environment
from passdown.client import profiles, working_copies
from passdown.client.transport import may_use_proxy
from passdown.hook import links
from passdown.local import identity
from passdown.private_files import write_private
from passdown_domain.errors import PassdownError, TooManyRequests, Unavailable
from passdown_domain.leases.repositories import normalize_repository

_KEPT_SECONDS, _KEPT_WITHOUT_MEMBER_SECONDS = 3600, 15
_FORGOTTEN_AFTER_SECONDS = 30 * 86400
_TIMEOUT_SECONDS = 5


def store(top: Path) -> None:
    """A new worktree gets its member here, as it would from any command."""
    try:
        with Client(timeout=_TIMEOUT_SECONDS, retry_seconds=0) as client:
            member = member_of(top, client)
    except (Unreachable, Unavailable, TooManyRequests):  # That says nothing of who we are, so any earlier link stays.
        return
    except PassdownError:
        member = None
    clone = working_copies.clone_of(top)
    files = [str(each) for each in (environment.profiles_file(), clone and clone / "config") if each]
    expires = time.time() + (_KEPT_SECONDS if member else _KEPT_WITHOUT_MEMBER_SECONDS)
    rests_on = {file: links.modified(file) for file in files}
    environment.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(links.file_of(top), json.dumps(links.Link(member, _names(top), expires, rests_on)).encode())


def member_of(top: Path, client: Client) -> links.Member:
    saved = profiles.load()
    profile = next((name for name, each in saved.profiles.items() if each.token.strip() == client._token), None)
    own = working_copies.member_here(saved.working_copies)
    if isinstance(own, working_copies.Member) and own.profile == profile and (own.owner or own.added_with):
        workspace_id, name, leases = own.workspace_id, own.name, None
    else:
        me = client.whoami()
        workspace_id, name, leases = (
            me.workspace_id,
            me.name,
            str(environment.leases_folder(top, me.workspace_id, me.name)),
        )
    # The hook trusts the authorities that the client does.
    certificates = None if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") else certifi.where()
    key = links.digest(workspace_id, name, leases)
    direct = not (may_use_proxy(client.url) and getproxies().keys() & {"http", "https"})
    return links.Member(name, key, client.url, profile, leases, direct, certificates)


def _names(top: Path) -> list[str]:
    if named := normalize_repository(environment.variable("REPOSITORY") or ""):
        return [named]
    return identity.names(top) if links.top_of(top) else []


def _forget_the_old() -> None:
    for file in (*links.folder().glob("link-*"), *links.folder().glob("session-*")):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _FORGOTTEN_AFTER_SECONDS:
                file.unlink()


if __name__ == "__main__":
    store(Path.cwd())
    _forget_the_old()
