import importlib
import json
import re

from tests.support.continuity import HELD
from tests.support.shared import shared_file


def test_every_sentence_of_the_specification_has_a_test():
    for module in ("evidence.test_contracts", "tasks.test_tools"):
        importlib.import_module(f"tests.server.features.{module}")
    spec = json.loads(shared_file("spec/continuity-contracts.json").read_text())
    sections = spec["continuity_scope"] | spec["contracts"] | spec["tools"] | {"objective": spec["objective"]}
    sentences = {name: re.split(r"(?<=\.)\s+", text) for name, text in sections.items()}
    held = {sentences[section][position] for section, position in HELD}
    assert {each for some in sentences.values() for each in some} - held == set()
