"""A run: an observation of what a command did, as its author's machine reports it."""

from datetime import datetime
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from passdown_domain.clock import Instant
from passdown_domain.events import Event
from passdown_domain.evidence.snapshots import NAMED_MAX, FileName, Snapshot
from passdown_domain.limits import limit

COMMAND_MAX = limit("run_command_max_characters", 2000)
OUTPUT_MAX = limit("run_output_max_characters", 4000)
NO_APPARATUS = ""  # Released clients need a string for every observation's apparatus.

Command: TypeAlias = Annotated[str, Meta(min_length=1, max_length=COMMAND_MAX)]
Output: TypeAlias = Annotated[str, Meta(max_length=OUTPUT_MAX)]
Changed: TypeAlias = Annotated[tuple[FileName, ...], Meta(max_length=NAMED_MAX)]


class Transcript(Struct, frozen=True, kw_only=True):
    """`output` is the end of it, and `changed` the first of the files that changed while the command ran."""

    command: str
    folder: str | None
    output: str
    changed: tuple[str, ...]
    files: Snapshot | None


class RunRecorded(Event, frozen=True, kw_only=True):
    TYPE = "observation.run"
    observation_id: str
    exit_status: int
    started_at: datetime
    duration_seconds: float
    content: Transcript

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"observation:{self.observation_id}",)


class Outcome(Struct, frozen=True):
    """What rules may know of a run. `started_at` is by its author's clock."""

    exit_status: int
    started_at: Instant

    @property
    def passed(self) -> bool:
        return self.exit_status == 0
