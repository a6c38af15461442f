"""An artifact is stored as bytes and decoded at every replay, so whatever a release published keeps its text."""

import json
from itertools import product

import pytest

from passdown_domain.artifacts.orientation import read_source
from tests.promises.releases import RELEASES, released

# Prints the text of each file that the release would publish.
PUBLISH = """
import json, sys
from passdown.errors import Refusal
from passdown_domain.artifacts.orientation import publishable
for line in sys.stdin:
    try:
        print(json.dumps([line, publishable(bytes.fromhex(line), "It").text]))
    except Refusal:
        pass
"""
STARTS = ["", "#", "é", "Ж", "Ā", "一", "😀", "\U00010000", "\ufeff", "\ufeff\ufeff", "\ufeff一"]
RESTS = ["", "a", " Billing notes\r\n" * 40, " Ночной импорт\n", "一\u3000" * 200]
ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("commit", RELEASES)
def test_every_file_that_a_release_published_has_the_same_text(commit):
    files = [(start + rest).encode(encoding) for start, rest, encoding in product(STARTS, RESTS, ENCODINGS)]
    output = released(commit).python("-c", PUBLISH, stdin="".join(f"{raw.hex()}\n" for raw in files))
    texts = {bytes.fromhex(digits): text for digits, text in map(json.loads, output.splitlines())}
    assert ("Ж" + RESTS[2]).encode("utf-16-le") in texts
    assert {raw: read_source(raw, "It").text for raw in texts} == texts
