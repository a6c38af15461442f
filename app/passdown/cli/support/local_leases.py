"""The leases that this working copy took, so that later commands need not name them.

A lost lease is not forgotten at once. Were it, its holder's next reply would quietly go through without one.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from passdown import Client, environment
from passdown.cli.support.claims import resources_of, submodule_of
from passdown.local import submodules
from passdown.private_files import write_private
from passdown.wire.common import PAGE_MAX
from passdown.wire.leases import Lease
from passdown_domain import ids
from passdown_domain.errors import Invalid, NotFound
from passdown_domain.leases.resources import slot_key, threads_of, valid_resource
from passdown_domain.leases.rules import LeaseLost
from passdown_domain.text import printable


class _Kept(Struct, frozen=True):
    id: str
    resources: tuple[str, ...]
    repository: str | None = None
    lost: bool = False
    within: str | None = None  # The lease of the `passdown run` whose command took it.
    retired: bool = False  # Its holder was told that it ended, so only a reply or its name still finds it.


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


def _read(folder: Path) -> list[_Kept]:
    found = []
    for file in sorted(folder.glob("ls_*.json")):
        with suppress(OSError, msgspec.DecodeError):
            found.append(msgspec.json.decode(file.read_bytes(), type=_Kept))
    return found


class LocalLeases:
    """One file a lease, in a folder of this working copy and this participant, so that no two runs share a file."""

    def __init__(self, client: Client) -> None:
        self._client, self._me = client, client.whoami()
        self._folder = self._folder_of(working_copy())

    def ids(self) -> set[str]:
        return {kept.id for kept in self._all()}

    def ids_with_superprojects(self) -> set[str]:
        """A submodule's files may have been claimed from a working copy around it."""
        outer = map(self._folder_of, submodules.superprojects(working_copy()))
        return self.ids() | {kept.id for folder in outer for kept in _read(folder)}

    def add(self, lease: Lease, within: str | None = None) -> None:
        for kept in self._all():
            if kept.lost or (lease.mode == "exclusive" and _slots(kept) & _slots(lease)):
                self.forget(kept.id)
        self._store(_Kept(lease.id, lease.resources, lease.repository, within=within))

    def forget(self, lease_id: str) -> None:
        if lease_id in self.ids():
            (self._folder / f"{lease_id}.json").unlink(missing_ok=True)

    def choose(self, typed: str | None) -> str:
        """The lease that is meant by its id, the start of that, its resource, or nothing at all."""
        found = self._named(typed) if typed else self._implied()
        if not found and not typed and (typed := environment.variable("LEASE_ID")):
            found = self._named(typed)
        if len(found) > 1:
            if endings := self._retire(found):
                advice = "Nothing was done, in case you meant a lease that has ended. If not, repeat the command."
                raise click.UsageError(printable("\n".join([*endings, advice])))
            listed = "".join(f"\n  {kept.id}  {', '.join(kept.resources)}" for kept in found)
            raise click.UsageError(printable(f"Name one of this working copy's leases:{listed}"))
        if not found and not ids.LEASE.starts(typed or ""):
            raise click.UsageError("This working copy took no such lease. Give its id; `passdown leases` lists them.")
        return found[0].id if found else typed or ""

    def retire_ended(self, but: str) -> list[str]:
        """Stop counting the leases that have ended. Returns a line on each, which the holder must be shown."""
        return self._retire([kept for kept in self._all() if kept.id != but and not kept.retired])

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

    def _named(self, typed: str) -> list[_Kept]:
        meant = _spellings(typed)
        found = [kept for kept in self._all() if kept.id.startswith(typed) or meant & set(kept.resources)]
        if submodule := submodule_of(typed):  # The outer repository may have a file of the same name.
            found = [kept for kept in found if kept.repository == submodule or typed in kept.resources]
        return [kept for kept in found if not kept.retired] or found

    def _implied(self) -> list[_Kept]:
        """What a command that names no lease may mean. Under `passdown run`, only what its script took."""
        outer = environment.variable("LEASE_ID")
        return [kept for kept in self._all() if not kept.retired and (not outer or kept.within == outer)]

    def _retire(self, some: list[_Kept]) -> list[str]:
        if not some:
            return []
        valid = {lease.id for lease in self._client.each(self._client.leases, holder=self._me.name, limit=PAGE_MAX)}
        ended = [(kept, self._ending(kept)) for kept in some if kept.id not in valid]
        for kept, _ in ended:
            if threads_of(kept.resources):
                self._store(replace(kept, retired=True))
            else:
                self.forget(kept.id)
        return [f"Your lease {kept.id} on {', '.join(kept.resources)} has ended ({why})." for kept, why in ended]

    def _ending(self, kept: _Kept) -> str:
        try:
            return (self._client.get_lease(kept.id).end_reason or "expired").replace("_", " ")
        except NotFound:
            return "the server does not know it"

    def _folder_of(self, top: Path) -> Path:
        return environment.leases_folder(top, self._me.workspace_id, self._me.name)

    def _all(self) -> list[_Kept]:
        return _read(self._folder)

    def _store(self, kept: _Kept) -> None:
        try:
            write_private(self._folder / f"{kept.id}.json", msgspec.json.encode(kept))
        except OSError as error:
            click.echo(f"The lease could not be remembered ({error.strerror}). Name it in later commands.", err=True)
