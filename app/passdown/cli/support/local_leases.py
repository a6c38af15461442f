"""The leases that this working copy took, so that later commands need not name them.

A lost lease is not forgotten at once. Were it, its holder's next reply would quietly go through without one.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import click
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from passdown import Client, environment
from passdown.cli.support.claims import resources_of
from passdown.private_files import write_private
from passdown.wire.leases import Lease
from passdown_domain import ids
from passdown_domain.errors import Invalid
from passdown_domain.leases.resources import slot_key, valid_resource
from passdown_domain.leases.rules import LeaseLost
from passdown_domain.text import printable


class _Kept(Struct, frozen=True):
    id: str
    resources: tuple[str, ...]
    repository: str | None = None
    lost: bool = False


def _slots(lease: _Kept | Lease) -> set[str]:
    return {slot_key(resource, lease.repository) for resource in lease.resources}


def working_copy() -> Path:
    """The root of the git working copy that the command runs in, or else its folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _spellings(typed: str) -> set[str]:
    """A resource as it was typed in the claim, or as the answer showed it."""
    found = set()
    for spelling in (*resources_of([typed], follow_links=False), typed):
        with suppress(Invalid):
            found.add(valid_resource(spelling))
    return found


class LocalLeases:
    """One file a lease, in a folder of this working copy and this participant, so that no two runs share a file."""

    def __init__(self, client: Client) -> None:
        me = client.whoami()
        whose = sha256(os.fsencode(f"{working_copy()}\n{me.workspace_id}\n{me.name}")).hexdigest()[:24]
        self._folder = environment.home() / "leases" / whose

    def ids(self) -> set[str]:
        return {kept.id for kept in self._all()}

    def add(self, lease: Lease) -> None:
        for kept in self._all():
            if kept.lost or (lease.mode == "exclusive" and _slots(kept) & _slots(lease)):
                self.forget(kept.id)
        self._store(_Kept(lease.id, lease.resources, lease.repository))

    def forget(self, lease_id: str) -> None:
        if lease_id in self.ids():
            (self._folder / f"{lease_id}.json").unlink(missing_ok=True)

    def choose(self, typed: str | None) -> str:
        """The lease that is meant by its id, the start of that, its resource, or nothing at all."""
        typed = typed or environment.variable("LEASE_ID")
        meant = _spellings(typed) if typed else set()
        found = [kept for kept in self._all() if not typed or kept.id.startswith(typed) or meant & set(kept.resources)]
        if len(found) > 1:
            listed = "".join(f"\n  {kept.id}  {', '.join(kept.resources)}" for kept in found)
            raise click.UsageError(printable(f"Name one of this working copy's leases:{listed}"))
        if not found and not ids.LEASE.starts(typed or ""):
            raise click.UsageError("This working copy took no such lease. Give its id; `passdown leases` lists them.")
        return found[0].id if found else typed or ""

    def on_thread(self, thread: str) -> str | None:
        resource = f"thread:{thread.removeprefix('thread:')}"
        return next((kept.id for kept in self._all() if resource in kept.resources), None)

    @contextmanager
    def watching(self, lease_id: str | None, advice: str | None = None) -> Iterator[None]:
        """Note it if the block finds the lease lost. The next claim then clears it away."""
        try:
            yield
        except LeaseLost as error:
            for kept in self._all():
                if kept.id == lease_id:
                    self._store(replace(kept, lost=True))
            if advice:
                error.add_note(advice)
            raise

    def _all(self) -> list[_Kept]:
        found = []
        for file in sorted(self._folder.glob("ls_*.json")):
            with suppress(OSError, msgspec.DecodeError):
                found.append(msgspec.json.decode(file.read_bytes(), type=_Kept))
        return found

    def _store(self, kept: _Kept) -> None:
        try:
            write_private(self._folder / f"{kept.id}.json", msgspec.json.encode(kept))
        except OSError as error:
            click.echo(f"The lease could not be remembered ({error.strerror}). Name it in later commands.", err=True)
