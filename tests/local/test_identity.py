import pytest

from passdown.cli.support.claims import repository_of, resource_of
from passdown.local.identity import identity
from passdown_domain.leases.repositories import normalize_remote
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


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "./a:b", "C:\\shop", "file:///srv/shop"])
def test_a_local_path_is_no_name(url):
    assert normalize_remote(url) is None


def test_each_source_of_the_name_gives_way_to_the_next(root, monkeypatch):
    monkeypatch.chdir(root / "src")

    def name(given=None):
        return repository_of(["name:db", "path:a"], given)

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
    assert repository_of(["name:db"], None) is None


@pytest.mark.parametrize("remote", [None, "git@example.com:acme/shop.git"])
def test_clones_of_clones_and_worktrees_agree(root, tmp_path, remote):
    commit(root, {"more": "text"})
    if remote:
        git(root, "remote", "add", "origin", remote)
    git(tmp_path, "clone", "-q", "--bare", "shop", "bare.git")
    git(tmp_path, "clone", "-q", "bare.git", "deep")
    git(tmp_path, "clone", "-q", "--depth=1", root.as_uri(), "shallow")
    git(root, "worktree", "add", "-q", "../tree")
    assert {identity(tmp_path / name) for name in ("deep", "shallow", "tree")} == {identity(root)}


def test_remotes_that_lead_in_a_circle_or_nowhere_give_the_root_commit(root, tmp_path):
    git(tmp_path, "clone", "-q", "shop", "copy")
    git(root, "remote", "add", "origin", "../copy")
    assert identity(root) == git(root, "rev-parse", "HEAD")
    git(root, "remote", "set-url", "origin", "../moved")
    assert identity(root) == git(root, "rev-parse", "HEAD")


def test_an_alias_is_spelled_out_and_a_mirror_is_not_followed(root):
    git(root, "config", "url.https://example.com/.insteadOf", "ex:")
    git(root, "config", "url.https://mirror.example.org/.insteadOf", "https://example.com/")
    git(root, "remote", "add", "origin", "ex:acme/shop")
    git(root, "remote", "add", "upstream", "https://example.com/acme/shop")
    assert identity(root) == "example.com/acme/shop"
    git(root, "remote", "remove", "upstream")
    assert identity(root) == "example.com/acme/shop"


def test_a_repository_without_a_commit_has_no_name(tmp_path):
    git(tmp_path, "init", "-q")
    assert identity(tmp_path) is None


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
        "/elsewhere/a.py": "/elsewhere/a.py",
        "x" * 300: f"src/{'x' * 300}",
    }.items():
        assert resource_of(f"path:{typed}") == f"path:{meant}"
    assert resource_of("path:retry.py", "another") == "path:retry.py"
    assert resource_of("path:retry.py", identity(root)) == "path:src/retry.py"
