"""Reaching a folder below a root one name at a time, so that no symlink is followed, even in a race."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from passdown_domain.artifacts.errors import SymlinkInPath
from passdown_domain.errors import PassdownError

PRIVATE_FOLDER = 0o700


class NeedsPosix(PassdownError):
    """This system cannot open a file and refuse to follow a link."""


def open_no_link(name: str, directory: int, flags: int = 0) -> int:
    """A descriptor to read from. Without O_NONBLOCK, opening a named pipe would wait for ever."""
    return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | flags, dir_fd=directory)


@contextmanager
def opened_folder(root: Path, names: Sequence[str], *, create: bool = False) -> Iterator[int]:
    """A descriptor of the folder `names` below `root`."""
    if not hasattr(os, "O_NOFOLLOW"):
        raise NeedsPosix("Looking at a repository's files needs a POSIX system. On Windows, use WSL.")
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for depth, name in enumerate(names, 1):
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, PRIVATE_FOLDER, dir_fd=descriptor)
            if stat.S_ISLNK(os.lstat(name, dir_fd=descriptor).st_mode):
                link = root.joinpath(*names[:depth])
                raise SymlinkInPath(f"{link} is a symlink, which is never followed. Make it a real folder.")
            parent, descriptor = descriptor, open_no_link(name, descriptor, os.O_DIRECTORY)
            os.close(parent)
        yield descriptor
    finally:
        os.close(descriptor)
