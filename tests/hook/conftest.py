import pytest

from passdown.client import profiles
from passdown.hook import links
from tests.hook.working import Copy
from tests.support.handoffs import repository


@pytest.fixture
def shop(lite, tmp_path, monkeypatch):
    """A working copy that was set up. The hook waits for its link however slow this machine is."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setattr(links, "_WAIT_SECONDS", 60)
    monkeypatch.setattr(links, "_WAIT_IF_OUTDATED_SECONDS", 60)
    profiles.save("default", profiles.Profile(lite.url, lite.tokens["admin"], served=True))
    copy = Copy(lite, repository(tmp_path))
    copy.run("setup", "claude", "codex", "cursor")
    return copy


@pytest.fixture
def bo(lite):
    return lite.join("bo")
