"""What a feature declares. Each has one of these in its `feature.py`, and `app.py` lists their names."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from litestar import Router

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.runtime.sweeper import Sweep
from passdown_domain.ids import IdKind

if TYPE_CHECKING:
    from passdown.server.runtime.node import Node


@dataclass(frozen=True, kw_only=True)
class Feature:
    """`ids` are the kinds of id that may be typed by their start, each with the table that is keyed by them.

    Name there only kinds whose ids every reader can see in the log. Each of the `workers` runs until the node stops.
    """

    routes: Sequence[Router]
    projections: Sequence[Projection]
    ids: Mapping[IdKind, StateTable[Any]] = field(default_factory=dict)
    sweeps: Sequence[Sweep] = ()
    workers: Sequence[Callable[["Node"], Coroutine[None, None, None]]] = ()
