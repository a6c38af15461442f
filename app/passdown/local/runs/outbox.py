"""The runs that wait to be sent, and each working copy's latest. They belong to one server and one token."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from passdown import environment
from passdown.private_files import write_private
from passdown.wire.evidence.observations import NewRun


class Unsent(Struct, frozen=True):
    """Every try carries `key`, so the run is recorded once."""

    key: str
    working_copy: str
    run: NewRun


class Latest(Struct, frozen=True):
    """`id` is None until the server has answered."""

    key: str
    id: str | None = None


def place_of(folder: Path) -> str:
    return sha256(os.fsencode(folder)).hexdigest()[:24]


class Outbox:
    def __init__(self, url: str, token: str) -> None:
        self._folder = environment.home() / "runs" / sha256(f"{url}\n{token}".encode()).hexdigest()[:24]

    def file_of(self, unsent: Unsent) -> Path:
        return self._folder / f"unsent-{unsent.key}.json"

    def keep(self, unsent: Unsent) -> None:
        write_private(self.file_of(unsent), msgspec.json.encode(unsent))
        write_private(self._latest_file(unsent.working_copy), msgspec.json.encode(Latest(unsent.key)))

    def waiting(self) -> list[Unsent]:
        """The oldest first."""
        found = []
        for file in self._folder.glob("unsent-*.json"):
            with suppress(OSError, msgspec.DecodeError):
                found.append(msgspec.json.decode(file.read_bytes(), type=Unsent))
        return sorted(found, key=lambda each: each.run.started_at)

    def sent(self, unsent: Unsent, observation_id: str) -> None:
        if self.latest(unsent.working_copy) == Latest(unsent.key):
            latest = Latest(unsent.key, observation_id)
            write_private(self._latest_file(unsent.working_copy), msgspec.json.encode(latest))
        self.file_of(unsent).unlink(missing_ok=True)

    def set_aside(self, unsent: Unsent) -> Path:
        """Keep a run that the server will never take, and stop sending it."""
        return self.file_of(unsent).replace(self._folder / f"refused-{unsent.key}.json")

    def latest(self, working_copy: str) -> Latest | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._latest_file(working_copy).read_bytes(), type=Latest)
        return None

    def _latest_file(self, working_copy: str) -> Path:
        return self._folder / f"latest-{working_copy}.json"
