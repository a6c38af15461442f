import pytest

from passdown.cli.support.claims import resources_of, where
from passdown.local import identity
from passdown.local.identity import names
from passdown_domain.leases.repositories import ALIASES_MAX, comparable, normalize_remote
from tests.support.handoffs import commit, git, repository


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return repository(tmp_path)


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:acme/shop.git",
        "example.com:/acme/shop",
        "ssh://git@ssh.example.com:443/acme/shop.git",
        "git+ssh://git@example.com/acme/shop",
        "https://www.Example.com/Acme/Shop.git/",
        "https://ada:p@ss@example.com/acme/shop?token=hush#main",
        "https://ada:with/slash@example.com/acme/shop",
        "git://example.com/acme/sho%70/.git",
    ],
)
def test_the_spellings_of_a_remote_agree_and_keep_no_credentials(url):
    assert normalize_remote(url) == "example.com/acme/shop"


def test_azures_two_layouts_agree():
    over_https = normalize_remote("https://acme@dev.azure.com/acme/web/_git/shop")
    assert over_https == normalize_remote("git@ssh.dev.azure.com:v3/acme/web/shop") == "dev.azure.com/acme/web/shop"


def test_bitbuckets_two_layouts_meet_without_a_root_commit():
    assert comparable("https://example.com/scm/shop/web.git") == comparable("ssh://git@example.com:7999/shop/web.git")


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "./a:b", "C:\\shop", "file:///srv/shop"])
def test_a_local_path_is_no_name(url):
    assert normalize_remote(url) is None


def test_each_source_of_the_name_gives_way_to_the_next(root, monkeypatch):
    monkeypatch.chdir(root / "src")

    def name(given=None):
        return where(given, ["name:db", "path:a"])["repository"]

    assert name() == git(root, "rev-parse", "HEAD")
    git(root, "remote", "add", "origin", "git@example.com:ada/shop.git")
    assert name() == "example.com/ada/shop"
    git(root, "remote", "add", "upstream", "https://example.com/acme/shop")
    assert name() == "example.com/acme/shop"
    git(root, "config", "passdown.repository", "Configured")
    assert name() == "Configured"
    monkeypatch.setenv("PASSDOWN_REPOSITORY", "from the environment")
    assert name() == "from the environment"
    assert name("https://ada:hush@example.com/given.git") == "example.com/given"
    assert where(None, ["name:db"]) == {"repository": None, "repository_aliases": []}


@pytest.mark.parametrize("remote", [None, "git@example.com:acme/shop.git"])
def test_clones_of_clones_and_worktrees_agree(root, tmp_path, remote):
    commit(root, {"more": "text"})
    if remote:
        git(root, "remote", "add", "origin", remote)
    git(tmp_path, "clone", "-q", "--bare", "shop", "bare.git")
    git(tmp_path, "clone", "-q", "bare.git", "deep")
    git(tmp_path, "clone", "-q", "--depth=1", root.as_uri(), "shallow")
    git(root, "worktree", "add", "-q", "../tree")
    assert {names(tmp_path / name)[0] for name in ("deep", "shallow", "tree")} == {names(root)[0]}


def test_remotes_that_lead_in_a_circle_or_nowhere_give_the_root_commit(root, tmp_path):
    git(tmp_path, "clone", "-q", "shop", "copy")
    git(root, "remote", "add", "origin", "../copy")
    assert names(root)[0] == git(root, "rev-parse", "HEAD")
    git(root, "remote", "set-url", "origin", "../moved")
    assert names(root)[0] == git(root, "rev-parse", "HEAD")


def test_an_alias_is_spelled_out_and_a_mirror_is_not_followed(root):
    git(root, "config", "url.https://example.com/.insteadOf", "ex:")
    git(root, "config", "url.https://mirror.example.org/.insteadOf", "https://example.com/")
    git(root, "remote", "add", "origin", "ex:acme/shop")
    git(root, "remote", "add", "upstream", "https://example.com/acme/shop")
    assert names(root)[0] == "example.com/acme/shop"
    git(root, "remote", "remove", "upstream")
    assert names(root)[0] == "example.com/acme/shop"


def test_a_repository_without_a_commit_has_no_name(tmp_path):
    git(tmp_path, "init", "-q")
    assert names(tmp_path) == []


def test_a_path_means_what_it_would_to_git_in_this_folder(root, monkeypatch):
    monkeypatch.chdir(root / "src")
    for typed, meant in {
        "retry.py": "src/retry.py",
        "*.py": "src/*.py",
        "new\\": "src/new/",
        "../src": "src/../src/",
        ":/README.md": "README.md",
        ":/src": "src/",
        f"{root}/src/new.py": "src/new.py",
        "../../shop/src": "src/",
        "**/../a": "src/**/../a",
        "/elsewhere/a.py": "/elsewhere/a.py",
        "x" * 300: f"src/{'x' * 300}",
    }.items():
        assert resources_of([f"path:{typed}"]) == [f"path:{meant}"]
    assert resources_of(["path:retry.py"], "another") == ["path:retry.py"]
    assert resources_of(["path:retry.py"], names(root)[0]) == ["path:src/retry.py"]


def test_a_working_copy_gives_every_remote_and_root_unless_a_name_is_set(root, monkeypatch):
    monkeypatch.chdir(root)
    first = git(root, "rev-parse", "HEAD")
    git(root, "switch", "-q", "--orphan", "pages")
    second = commit(root, {"index.html": "Shop"})
    git(root, "remote", "add", "my.fork", "https://ada:hush@example.com/ada/shop")
    git(root, "remote", "add", "origin", "git@example.com:acme/shop.git")
    git(root, "remote", "set-url", "--push", "origin", "ssh://example.org:7999/shop")
    git(root, "remote", "add", "odd", "ext::sshpass -p hush ssh example.com")
    git(root, "remote", "add", "long", f"https://example.com/{'x' * 600}")
    found = where()
    assert found["repository"] == "example.com/acme/shop"
    assert set(found["repository_aliases"]) == {"example.org/shop", "example.com/ada/shop", first, second}
    assert where("mine") == {"repository": "mine", "repository_aliases": []}
    git(root, "config", "passdown.repository", "Configured")
    assert names(root) == ["Configured"]


def test_many_remotes_do_not_crowd_out_the_root(root):
    for n in range(ALIASES_MAX + 2):
        git(root, "remote", "add", f"fork{n}", f"https://example.com/fork{n}/shop")
    git(root, "remote", "add", "origin", "https://example.com/acme/shop")
    found = names(root)
    assert (found[:2], len(found)) == (["example.com/acme/shop", git(root, "rev-parse", "HEAD")], 1 + ALIASES_MAX)


def test_a_shallow_clone_learns_its_root_when_it_is_deepened(root, tmp_path):
    first, clone = git(root, "rev-parse", "HEAD"), tmp_path / "clone"
    commit(root, {"more": "text"})
    git(tmp_path, "clone", "-q", "--depth=1", root.as_uri(), "clone")
    git(clone, "remote", "set-url", "origin", "https://example.com/acme/shop")
    assert first not in names(clone)
    git(clone, "fetch", "-q", "--unshallow", root.as_uri())
    assert names(clone) == ["example.com/acme/shop", first]


def test_history_is_read_once_and_anew_for_another_repository_in_the_folder(root, tmp_path, monkeypatch):
    git(root, "remote", "add", "origin", "https://example.com/acme/shop")
    before, first, walks, run_git = names(root), git(root, "rev-parse", "HEAD"), [], identity.run_git
    monkeypatch.setattr(identity, "run_git", lambda *a, **k: walks.append(k.get("stdin")) or run_git(*a, **k))
    second = commit(root, {"more": "text"})
    assert names(root) == names(root) == before
    assert list(filter(None, walks)) == [f"{second}\n^{first}\n"]
    (root / ".git").rename(tmp_path / "away")
    git(root, "init", "-q")
    git(root, "remote", "add", "origin", "https://example.com/acme/other")
    assert names(root) == ["example.com/acme/other"]
    other = commit(root, {"other": "text"})
    assert names(root) == ["example.com/acme/other", other]
