"""A task's six tools: the arguments, the description and the result of each, for every surface."""

from datetime import datetime
from typing import Annotated, Generic, Literal, NamedTuple, TypeAlias, TypeVar

from msgspec import Meta

from passdown.wire.common import Answer, Name, Request, Written
from passdown_domain.evidence.contracts import Contract
from passdown_domain.evidence.dynamics import Category
from passdown_domain.limits import limit
from passdown_domain.search.query import MAX_QUERY_CHARS

R = TypeVar("R")

MATCHES_MAX = limit("memory_max_observations", 6)
SOURCES_MAX = limit("estimate_max_sources", 32)


class Arguments(Request, frozen=True, kw_only=True):
    rationale: Annotated[str, Meta(max_length=limit("rationale_max_characters", 1000))] | None = None


class SearchMemory(Arguments, frozen=True, kw_only=True):
    query: Annotated[str, Meta(max_length=MAX_QUERY_CHARS)]
    limit: Annotated[int, Meta(ge=1, le=MATCHES_MAX)] = MATCHES_MAX
    apparatus_id: Name | None = None


class RetrieveMemory(Arguments, frozen=True, kw_only=True):
    source_ids: Annotated[list[Name], Meta(min_length=1, max_length=MATCHES_MAX)]


class RunCalibration(Arguments, frozen=True, kw_only=True):
    experiment_id: Name


class EstimateParameters(Arguments, frozen=True, kw_only=True):
    source_ids: Annotated[list[Name], Meta(min_length=1, max_length=SOURCES_MAX)]
    dynamics_assumptions: Literal["chronomata-symmetric-ab-v1"]


class IntegratePublicRules(Arguments, frozen=True, kw_only=True):
    parameter_fact_id: Name
    target_id: Name


class Finish(Arguments, frozen=True, kw_only=True):
    summary: Category
    integration_fact_id: Name | None = None
    flow: Literal["stop"] = "stop"


class Provenance(Answer, frozen=True, kw_only=True):
    """Which apparatus a calibration measured, in which task, at which certified version, and when."""

    id: str
    apparatus_id: str
    task_id: str | None
    contract: Contract
    version: str | None
    observed_at: datetime


class Calibration(Provenance, frozen=True, kw_only=True):
    before: str
    after: str
    resolution: str
    steps: int
    unit: str


class Matches(Answer, frozen=True, kw_only=True, tag_field="tool", tag="search_memory"):
    matches: list[Provenance]


class Retrieved(Answer, frozen=True, kw_only=True, tag_field="tool", tag="retrieve_memory"):
    observations: list[Calibration]
    note: str


class Calibrated(Calibration, frozen=True, kw_only=True, tag_field="tool", tag="run_calibration"):
    pass


class ParameterFact(Answer, frozen=True, kw_only=True, tag_field="tool", tag="estimate_parameters"):
    fact_id: str
    task_id: str
    interval: tuple[str, str]
    assumptions: str
    units: str
    uncertainty: str
    provenance: list[Provenance]


class IntegrationFact(Answer, frozen=True, kw_only=True, tag_field="tool", tag="integrate_public_rules"):
    """`reduction` is the least and the greatest that the estimate allows, in metres, rounded outward."""

    fact_id: str
    task_id: str
    parameter_fact_id: str
    target_id: str
    status: Category
    reduction: tuple[str, str]


class Finished(Answer, frozen=True, kw_only=True, tag_field="tool", tag="finish"):
    summary: Category
    integration_fact_id: str | None


Result: TypeAlias = Matches | Retrieved | Calibrated | ParameterFact | IntegrationFact | Finished


class Decided(Written, Generic[R], frozen=True, kw_only=True):
    decisions_left: int
    result: R


class ToolAnswer(Decided[Result], frozen=True, kw_only=True):
    """The answer of any tool. The result's `tool` says which."""


class Tool(NamedTuple):
    arguments: type[Arguments]
    result: type[Result]
    description: str


TOOLS = {
    "search_memory": Tool(
        SearchMemory,
        Matches,
        "Find calibrations by words: `calibration`, an apparatus's id, a version. Takes `query`, `limit` (1 to 6) and "
        "optionally `apparatus_id`. Gives the origin of each, the best and newest first, and no readings.",
    ),
    "retrieve_memory": Tool(
        RetrieveMemory,
        Retrieved,
        "Read calibrations in full. Takes `source_ids`: 1 to 6 ids that a search in this task has returned.",
    ),
    "run_calibration": Tool(
        RunCalibration,
        Calibrated,
        "Measure the apparatus over 6 steps, and keep the observation. Takes `experiment_id`, the id of one of the "
        "task's `calibrations`.",
    ),
    "estimate_parameters": Tool(
        EstimateParameters,
        ParameterFact,
        "Work out the interval that the coefficient lies in. Takes `source_ids`, observations of this apparatus that "
        "this task made or retrieved, and `dynamics_assumptions`, which is chronomata-symmetric-ab-v1. It does not "
        "check that they still apply.",
    ),
    "integrate_public_rules": Tool(
        IntegratePublicRules,
        IntegrationFact,
        "Work out what an estimate certifies about the target. Takes `parameter_fact_id`, an estimate of this task, "
        "and `target_id`, and no numbers.",
    ),
    "finish": Tool(
        Finish,
        Finished,
        "End the task. Takes `summary` (OCCURS, DOES_NOT_OCCUR or INSUFFICIENT_EVIDENCE) and `integration_fact_id`, "
        "the integration that it rests on, or null. Both are recorded as they are given.",
    ),
}
