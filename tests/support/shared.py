"""Outside specifications and test sets, which are read from `../shared` and never copied."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def unavailable(reason):
    """Skip the test, or fail it in CI, where nothing may be skipped."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        unavailable(f"../shared/{name} is absent")
    return path
