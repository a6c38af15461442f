"""Our server's entry in a JSON file."""

from collections.abc import Mapping
from dataclasses import dataclass

from passdown.setup import splicing

_SERVERS, _NAME = "mcpServers", "passdown"


@dataclass(frozen=True)
class JsonEntry:
    entry: Mapping[str, object]

    def entry_in(self, body: str) -> object:
        return splicing.section(splicing.started(body), _SERVERS).get(_NAME)

    def add(self, body: str) -> str:
        """An entry of our name that is already there is the user's choice, and stays."""
        body = splicing.started(body)
        if _NAME in splicing.section(body, _SERVERS):
            return body
        return splicing.with_value(body, (_SERVERS, _NAME), self.entry)

    def remove(self, body: str) -> str:
        ours = body.strip() and _NAME in splicing.section(body, _SERVERS)
        return splicing.without(body, (_SERVERS, _NAME)) if ours else body


def is_hollow(body: str) -> bool:
    """Whether a file that we made holds nothing, once our part is out of it."""
    return "".join(body.split()) in (
        "",
        f'{{"{_SERVERS}":{{}}}}',
        '{"hooks":{}}',
        '{"version":1,"hooks":{}}',
        '{"hooks":{},"version":1}',
    )
