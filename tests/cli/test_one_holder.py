"""One file has one holder: claims typed in real clones, with the file system as the judge of what they name."""

import glob
import os
import random
from pathlib import Path

import pytest

from passdown.cli.support.claims import resource_of, resources_of
from passdown_domain.leases.resources import RESOURCES_MAX
from tests.support.cli import Cli
from tests.support.handoffs import commit, git, repository
from tests.support.mcp_agent import over_stdio

FILES = ["AGENTS.md", "src/cart.ts", "src/cart.tsx", "src/ui/café.ts", "docs/my guide.md", "web/app/page.tsx"]
LINKS = {
    "CLAUDE.md": "AGENTS.md",
    "docs/agents.md": "../CLAUDE.md",
    "docs/index.md": "../README.md",
    "lib": "src",
    "web/parts": "../src/ui",
    "web/app/notes": "../../docs",
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    root = repository(tmp_path)
    commit(root, dict.fromkeys(FILES, "text"))
    for name, target in LINKS.items():
        (root / name).symlink_to(target)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Link")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def clones(root, tmp_path):
    """No two have the same remotes."""
    for name in ("https", "ssh", "fork"):
        git(tmp_path, "clone", "-q", "shop", name)
    git(tmp_path / "https", "remote", "set-url", "origin", "https://example.com/scm/shop/web.git")
    git(tmp_path / "ssh", "remote", "set-url", "origin", "ssh://git@work:7999/shop/web.git")
    git(tmp_path / "fork", "remote", "add", "upstream", "git@example.org:acme/web.git")
    git(tmp_path / "ssh", "worktree", "add", "-q", "../tree")
    return [root, *(tmp_path / name for name in ("https", "ssh", "fork", "tree"))]


def routes(top):
    """Every way from the root to a file, through links too."""
    found = glob.glob("**", root_dir=top, recursive=True)  # noqa: PTH207
    return sorted(route for route in found if (top / route).is_file())


def typed_for(route, top, chance):
    """A folder to stand in, a path that covers the route from there, and the real files that the path names."""
    *folders, name = route.split("/")
    patterns = [route, route, route, "/".join([*folders, f"*{Path(name).suffix}"]), f"**/{name}"]
    if folders:
        patterns += ["/".join(folders), f"{folders[0]}/**", "/".join(["*", *folders[1:], name])]
    pattern = chance.choice(patterns)
    globs = [f"{pattern}/**" if (top / pattern).is_dir() else pattern]
    if chance.random() < 0.25:
        other = chance.choice(routes(top))
        pattern, globs = f"{{{pattern},{other}}}", [*globs, other]
    found = [top / each for one in globs for each in glob.glob(one, root_dir=top, recursive=True)]  # noqa: PTH207
    folder = top / chance.choice([".", "src", "web/app", "web/parts"])
    up = os.path.relpath(top, folder.resolve())
    start = chance.choice([":/", f"{top}/", f"{up}/", f"{up}/docs/../", f"{up}/../{top.name}/"])
    return folder, f"path:{start}{pattern}", {file.resolve().relative_to(top) for file in found if file.is_file()}


def test_claims_conflict_when_they_name_one_real_file_and_not_for_two(lite, clones, monkeypatch):
    chance, ada, bo, outcomes = random.Random(17), Cli(lite, "ada"), Cli(lite, "bo"), []
    for _ in range(15):
        top = chance.choice(clones)
        folder, first, held = typed_for(chance.choice(routes(top)), top, chance)
        monkeypatch.chdir(folder)
        lease = ada.json("claim", first)

        top = chance.choice(clones)
        same = [route for route in routes(top) if (top / route).resolve().relative_to(top) in held]
        folder, second, wanted = typed_for(chance.choice(same), top, chance)
        monkeypatch.chdir(folder)
        assert held & wanted
        bo("claim", second, status=3)

        if others := [route for route in routes(top) if route not in same]:
            outcomes.append(granted := bo.json("claim", f"path::/{chance.choice(others)}"))
            bo("release", granted["id"])
        ada("release", lease["id"])
    assert len(outcomes) > 10


@pytest.mark.parametrize(
    ("typed", "claimed"),
    [
        ("AGENTS.md", ["AGENTS.md"]),
        ("CLAUDE.md", ["CLAUDE.md", "AGENTS.md"]),
        ("lib", ["lib", "src/**"]),
        ("lib/new.ts", ["lib/new.ts", "src/new.ts"]),
        ("web/parts/../cart.ts", ["web/parts/../cart.ts", "src/cart.ts"]),
        ("docs", ["docs/", "AGENTS.md", "README.md"]),
        ("*.md", ["*.md"]),
        (".", ["./"]),
        ("circle", ["circle"]),
        ("outside/a", ["outside/a"]),
        ("dangling", ["dangling", "to/come"]),
    ],
)
def test_a_link_is_claimed_with_what_it_leads_to(root, typed, claimed):
    for name, target in {"circle": "circle", "outside": "..", "dangling": "to/come", "src/ui/up": ".."}.items():
        (root / name).symlink_to(target)
    assert resources_of([f"path:{typed}"]) == [f"path:{each}" for each in claimed]


def test_folders_stand_in_for_too_many_targets(root):
    (root / "bin").mkdir()
    for n in range(RESOURCES_MAX):
        (root / f"bin/{n}").symlink_to(f"../tools/{n}/run")
    assert resources_of(["path:bin"]) == ["path:bin/", "path:tools/**"]


def test_every_surface_knows_a_lease_from_a_clone_with_other_remotes(lite, clones, home, monkeypatch):
    ada, bo = Cli(lite, "ada"), Cli(lite, "bo")
    with over_stdio(clones[1], url=lite.url, token=lite.tokens["ada"], home=home) as agent:
        lease = agent("claim", resource="path:CLAUDE.md")
        monkeypatch.chdir(clones[2])
        other = bo.json("claim", "path:lib")
        assert agent("show", id="path:src/cart.ts")["leases"][0]["id"] == other["id"]
    assert resource_of("path:docs/agents.md") == "path:AGENTS.md"
    assert [each["id"] for each in bo.json("leases", "path:docs/agents.md")["items"]] == [lease["id"]]
    assert bo.json("who", "AGENTS.md")["lease"]["id"] == lease["id"]
    bo("run", "path:AGENTS.md", "--", "true", status=3)
    Path("CLAUDE.md").write_text("changed")
    git(clones[2], "add", "-A")
    assert "  AGENTS.md" in bo("hook", "check", status=3).stderr
    monkeypatch.chdir(clones[1])
    assert "path:CLAUDE.md, path:AGENTS.md" in ada("release", "path:CLAUDE.md").stdout


@pytest.mark.parametrize("name", ["example.org/acme/web", "root commit", None])
def test_a_claim_with_one_name_or_none_meets_a_working_copys(lite, clones, monkeypatch, name):
    name = git(clones[0], "rev-list", "--max-parents=0", "HEAD") if name == "root commit" else name
    lite.join("bo").claim("path:src/", repository=name)
    monkeypatch.chdir(clones[3])
    Path("src/cart.ts").write_text("changed")
    git(clones[3], "add", "-A")
    for arguments in (("claim", "path:src/cart.ts"), ("hook", "check")):
        Cli(lite, "ada")(*arguments, status=3)
        Cli(lite, "ada")(*arguments, "--repository", "another", status=0 if name else 3)
