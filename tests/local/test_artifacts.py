import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown.local.artifacts import read_headers, write_new
from passdown_domain.artifacts.errors import NamesExhausted, SymlinkInPath
from tests.support.handoffs import artifact

FOLDER = ("a", "b")


def failing(number):
    def fail(*_arguments, **_options):
        raise OSError(number, os.strerror(number))

    return fail


def test_the_folder_and_the_file_are_private(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True, mode=0o755)
    write_new(tmp_path, FOLDER, ["x.md"], b"text")
    assert [(tmp_path / each).stat().st_mode & 0o777 for each in ("a/b", "a/b/x.md")] == [0o700, 0o600]


@pytest.mark.parametrize("hard_links", [True, False])
def test_simultaneous_writers_each_get_a_file_of_their_own(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    names = [f"{n}.md" for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        taken = list(pool.map(lambda n: write_new(tmp_path, FOLDER, names, b"%d" % n), range(8)))
    assert [(tmp_path / "a/b" / name).read_text() for name in taken] == list("01234567")
    assert sorted(path.name for path in (tmp_path / "a/b").iterdir()) == names


def test_a_full_disk_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match="space"):
        write_new(tmp_path, FOLDER, ["x.md"], b"text")
    assert list((tmp_path / "a/b").iterdir()) == []


def test_a_symlink_in_the_files_place_is_not_written_through(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/x.md").symlink_to(tmp_path / "outside")
    with pytest.raises(NamesExhausted):
        write_new(tmp_path, FOLDER, ["x.md"], b"text")
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize("link", ["a", "a/b"])
def test_a_symlinked_folder_is_neither_written_nor_read(tmp_path, link):
    (tmp_path / "outside").mkdir()
    (tmp_path / link).parent.mkdir(exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / "outside")
    with pytest.raises(SymlinkInPath):
        write_new(tmp_path, FOLDER, ["x.md"], b"text")
    with pytest.raises(SymlinkInPath):
        read_headers(tmp_path, FOLDER)
    assert list((tmp_path / "outside").iterdir()) == []


def test_damaged_files_are_reported_beside_the_good_ones(tmp_path):
    text = artifact().decode()
    good = {
        "plain.md": text.encode(),
        "windows.md": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "wide.md": text.encode("utf-16"),
        "unmarked.md": text.encode("utf-16-be"),
        "widest.md": artifact(limitations=["😀" * 400] * 3).decode().encode("utf-32"),
        "long.md": artifact(limitations=["é" * 1000] * 30),
        "bad-body.md": artifact() + b"\xff",
    }
    bad = {
        "empty.md": b"",
        "cut.md": artifact()[:90],
        "note.md": b"# A note\n",
        "other.md": artifact().replace(b"/v1", b"/v2"),
        "latin.md": artifact().replace(b"Stop", b"\xe9"),
        "endless.md": b"---\n" + b"a" * 3_000_000,
    }
    for name, content in (good | bad).items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link.md").symlink_to(tmp_path / "plain.md")
    os.mkfifo(tmp_path / "pipe.md")
    listing = read_headers(tmp_path, ())
    assert set(listing.names) == set(good)
    assert {header.title for header in listing.headers} == {"Billing retry"}
    assert set(listing.damaged) == {*bad, "link.md", "pipe.md"}


def test_reading_stops_with_the_block_that_ends_the_header(tmp_path, monkeypatch):
    (tmp_path / "x.md").write_bytes(artifact() + b"body " * 100_000)
    sizes, read = [], os.read
    monkeypatch.setattr(os, "read", lambda descriptor, size: sizes.append(size) or read(descriptor, size))
    assert read_headers(tmp_path, ()).names == ["x.md"]
    assert sizes == [2048]
