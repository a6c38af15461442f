"""What the hook knows of a working copy: its server, its member and its repository's names.

Working that out takes the client and git. So `passdown.setup.linking` does it in a process of its own, and the result
is kept until something that it rests on changes.
"""

import json
import os
import sys
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from passdown import environment

# A link may be asked for with the whole of the hook's time to spare. An outdated one serves while it is made anew.
_WAIT_SECONDS, _WAIT_IF_OUTDATED_SECONDS = 2, 0.8


class Member(NamedTuple):
    """`profile` has the token, or else the environment does. `key` tells this member in this working copy from others.

    `leases` is the folder that lists what this working copy took, or None if the member acts nowhere else.
    """

    name: str
    key: str
    url: str
    profile: str | None
    leases: str | None
    direct: bool
    certificates: str | None

    def token(self) -> str:
        if self.profile is None:
            return environment.variable("TOKEN") or ""
        return str(json.loads(environment.profiles_file().read_bytes())["profiles"][self.profile]["token"]).strip()

    def lease_ids(self) -> list[str] | None:
        return None if self.leases is None else [file.stem for file in Path(self.leases).glob("ls_*.json")]


class Link(NamedTuple):
    """It holds until `expires`, and while the files in `rests_on` keep their times."""

    member: Member | None
    repository_names: list[str]
    expires: float
    rests_on: dict[str, int]


def folder() -> Path:
    return environment.home() / "hooks"


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def file_of(top: Path) -> Path:
    """Each set of settings has its own link, since they may name another server, member or proxy."""
    settings = [environment.variable(name) for name in ("URL", "TOKEN", "PROFILE", "REPOSITORY")]
    proxies = sorted(each for each in os.environ.items() if each[0].lower().endswith("_proxy"))
    return folder() / f"link-{digest(str(top), settings, proxies)}.json"


def top_of(path: Path) -> Path | None:
    return next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)


def modified(file: str) -> int:
    try:
        return Path(file).stat().st_mtime_ns
    except OSError:
        return 0


def link_of(top: Path) -> Link | None:
    link = _kept(top)
    if link and time.time() < link.expires and all(modified(file) == at for file, at in link.rests_on.items()):
        return link
    import subprocess  # Only here, since it is seldom needed.

    # It has none of our streams and outlives us, so on a slow machine it is in time for the next event.
    linking = subprocess.Popen(
        [sys.executable, "-P", "-m", "passdown.setup.linking"],
        cwd=top,
        env=os.environ | {"PASSDOWN_WORKING_COPY": str(top), "PASSDOWN_HOME": str(environment.home())},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):
        linking.wait(_WAIT_IF_OUTDATED_SECONDS if link else _WAIT_SECONDS)
    return _kept(top)


def _kept(top: Path) -> Link | None:
    try:
        member, *rest = json.loads(file_of(top).read_bytes())
        return Link(member and Member(*member), *rest)
    except (OSError, ValueError, TypeError):
        return None
