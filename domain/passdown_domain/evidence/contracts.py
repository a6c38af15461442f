"""Continuity contracts: when a measurement from the past says something about the present."""

from typing import Literal, TypeAlias

from msgspec import Struct

from passdown_domain.clock import Instant

Contract: TypeAlias = Literal["CERTIFIED_VERSION", "NO_CONTINUITY_CERTIFICATE"]
Standing: TypeAlias = Literal["certified", "invalidated", "uncertified"]

WORST_FIRST: tuple[Standing, ...] = ("invalidated", "uncertified", "certified")


class Origin(Struct, frozen=True):
    """Where and when an observation was made. Only a calibration has a task."""

    observation_id: str
    apparatus_id: str
    contract: Contract
    version: str | None
    task_id: str | None
    at: Instant


def standing(contract: Contract, measured: str | None, current: str | None) -> Standing:
    """How an observation at one version stands at another. The coefficient has no say, changed or not."""
    if contract == "NO_CONTINUITY_CERTIFICATE":
        return "uncertified"
    return "certified" if measured == current else "invalidated"


def standing_on_files(by_apparatus: Standing, measured: str, here: str | None) -> Standing:
    """How an observation that is tied to files stands, given their digest then and here.

    Both the apparatus and the files must vouch for it, and either can invalidate it. A server has no `here`.
    """
    by_files = "uncertified" if here is None else standing("CERTIFIED_VERSION", measured, here)
    return min(by_apparatus, by_files, key=WORST_FIRST.index)


def applies(origin: Origin, task_id: str, version: str | None) -> bool:
    """Whether a task at this version may rest on an observation of its apparatus."""
    return origin.task_id == task_id or standing(origin.contract, origin.version, version) == "certified"
