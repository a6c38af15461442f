"""What threads need to know of evidence."""

from collections.abc import Sequence

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.evidence import queries as observations
from passdown.server.features.evidence._observations import OBSERVATIONS
from passdown.wire.evidence import Citation
from passdown_domain.access import Caller
from passdown_domain.errors import invalid


def citable(snapshot: Snapshot, caller: Caller, ids: Sequence[str]) -> tuple[str, ...]:
    """The ids, each once, if every one is an observation. A fact's id is refused as an unknown one is."""
    known = {each.origin.observation_id for each in snapshot.get_many(OBSERVATIONS, ids)}
    for index, each in enumerate(ids):
        if each not in known:
            raise invalid(f"cites[{index}]", "is not an observation. Give an id that starts with ob_, never a fact.")
    return tuple(dict.fromkeys(ids))


def standings(snapshot: Snapshot, caller: Caller, ids: Sequence[str]) -> list[Citation]:
    """How each cited observation stands in the snapshot, which may be a past one."""
    shown = observations.present(snapshot, caller, snapshot.get_many(OBSERVATIONS, ids))
    return [Citation(**{field: getattr(each, field) for field in Citation.__struct_fields__}) for each in shown]
