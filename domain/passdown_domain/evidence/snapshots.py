"""The files that an observation was made on. Their digest is its certified version in any clone."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from passdown_domain.errors import invalid
from passdown_domain.leases.repositories import ALIASES_MAX
from passdown_domain.limits import limit

PATHS_MAX = limit("snapshot_paths_max", 100)
LISTED_MAX = limit("snapshot_listed_max_files", 200)
NAME_MAX = limit("snapshot_name_max_characters", 500)
NAMED_MAX = limit("differing_named_max_files", 20)

FileName: TypeAlias = Annotated[str, Meta(min_length=1, max_length=NAME_MAX)]
ObjectId: TypeAlias = Annotated[str, Meta(pattern="^[0-9a-f]+$", min_length=40, max_length=64)]
# Each file's name from the repository's root, with its mode and object id as git would store it: `100644 e69de29…`.
Manifest: TypeAlias = Mapping[str, str]


class File(Struct, frozen=True, forbid_unknown_fields=True):
    """`entry` is the file's mode and object id in git, or null if it is absent."""

    path: FileName
    entry: Annotated[str, Meta(max_length=80)] | None


class Files(Struct, frozen=True, kw_only=True):
    """`digest` covers the `count` files under `paths`, or with no paths all that git does not ignore.

    `uncommitted` says that they were not those of `commit`.
    """

    digest: ObjectId
    count: Annotated[int, Meta(ge=0, le=2**31)]
    paths: Annotated[tuple[FileName, ...], Meta(max_length=PATHS_MAX)] = ()
    commit: ObjectId | None = None
    uncommitted: bool = False


class Snapshot(Files, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`listed` has the files that differ from the commit `base`, or with no base all files, as far as they fit.

    `repositories` are the names of the repository.
    """

    repositories: Annotated[tuple[FileName, ...], Meta(max_length=1 + ALIASES_MAX)] = ()
    base: ObjectId | None = None
    listed: Annotated[tuple[File, ...], Meta(max_length=LISTED_MAX)] = ()

    def summary(self) -> Files:
        return Files(**{name: getattr(self, name) for name in Files.__struct_fields__})


def valid_snapshot(snapshot: Snapshot | None) -> Snapshot | None:
    for index, path in enumerate(snapshot.paths if snapshot else ()):
        if {"", ".", ".."} & set(path.split("/")):
            raise invalid(f"files.paths[{index}]", "must start at the repository's root, as src/billing does.")
    return snapshot


def digest_of(manifest: Manifest) -> str:
    return sha256("".join([f"{manifest[name]} {name}\0" for name in sorted(manifest)]).encode()).hexdigest()


def differing(one: Manifest, other: Manifest) -> list[str]:
    """The files that only one has, or that have another mode or content."""
    return [] if one == other else sorted({name for name, _ in one.items() ^ other.items()})


def listing(manifest: Manifest, base: Manifest) -> tuple[File, ...]:
    names = [name for name in differing(manifest, base) if len(name) <= NAME_MAX]
    return tuple(File(name, manifest.get(name)) for name in names[:LISTED_MAX])


def restored(snapshot: Snapshot, base: Manifest) -> Manifest | None:
    """The manifest that the snapshot was taken of, if its listing leads there from this base."""
    merged = {**base, **{file.path: file.entry for file in snapshot.listed}}
    manifest = {name: entry for name, entry in merged.items() if entry is not None}
    return manifest if digest_of(manifest) == snapshot.digest else None
