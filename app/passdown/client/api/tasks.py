"""Tasks, their tools and their scores. A tool is called by a client that holds the task's own token."""

from collections.abc import Iterable, Mapping
from typing import Any

from passdown.client.api.observations import Amount, amount
from passdown.client.arguments import Id, id_of, several
from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire.common import PAGE_DEFAULT, Order, Page
from passdown.wire.evidence import tasks as wire
from passdown.wire.evidence import tools
from passdown.wire.evidence.tools import Decided
from passdown_domain.evidence.contracts import Contract
from passdown_domain.evidence.dynamics import CALIBRATION_STEPS, DYNAMICS, Category
from passdown_domain.evidence.tasks import TASK_TTL_DEFAULT


class Tasks(Operations):
    @operation
    def dynamics(self) -> Steps[wire.Dynamics]:
        return self._get("/api/dynamics", wire.Dynamics)

    @operation
    def open_task(
        self,
        apparatus: Id,
        *,
        separation: Amount | None = None,
        threshold: Amount | None = None,
        steps: int = CALIBRATION_STEPS,
        ttl_seconds: float = TASK_TTL_DEFAULT,
        series: str | None = None,
        idempotency_key: str | None = None,
    ) -> Steps[wire.OpenedTask]:
        """Open a task. Give its token to whoever is to solve it: `Client(url, task.token)`."""
        target = wire.NewTarget(separation=amount(separation), threshold=amount(threshold), steps=steps)
        body = wire.NewTask(apparatus_id=id_of(apparatus), target=target, ttl_seconds=ttl_seconds, series=series)
        return self._write("/api/tasks", wire.OpenedTask, body, idempotency_key)

    @operation
    def task(self, task: Id) -> Steps[wire.Task]:
        return self._get(_path(task), wire.Task)

    @operation
    def tasks(
        self,
        *,
        apparatus: Id | None = None,
        series: str | None = None,
        order: Order = "asc",
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[wire.TaskSummary]]:
        of = None if apparatus is None else id_of(apparatus)
        query = wire.TaskQuery(apparatus_id=of, series=series, order=order, limit=limit, cursor=cursor)
        return self._get("/api/tasks", Page[wire.TaskSummary], query)

    @operation
    def cancel_task(self, task: Id, *, idempotency_key: str | None = None) -> Steps[wire.CancelledTask]:
        return self._write(_path(task, "/cancel"), wire.CancelledTask, None, idempotency_key)

    @operation
    def score(self, task: Id) -> Steps[wire.Score]:
        return self._get(_path(task, "/score"), wire.Score)

    @operation
    def scorecard(
        self, *, apparatus: Id | None = None, series: str | None = None, contract: Contract | None = None
    ) -> Steps[wire.Scorecard]:
        of = None if apparatus is None else id_of(apparatus)
        query = wire.ScoreQuery(apparatus_id=of, series=series, contract=contract)
        return self._get("/api/scores", wire.Scorecard, query)

    @operation
    def call_tool(
        self, task: Id, tool: str, arguments: Mapping[str, Any] | bytes, *, idempotency_key: str | None = None
    ) -> Steps[tools.ToolAnswer]:
        """Call a tool by its name, with arguments that only the server checks. `InvalidCall` has spent a decision."""
        body = arguments if isinstance(arguments, bytes) else dict(arguments)
        return self._write(_path(task, f"/tools/{segment(tool, 'tool')}"), tools.ToolAnswer, body, idempotency_key)

    @operation
    def search_memory(
        self,
        task: Id,
        query: str,
        *,
        limit: int = tools.MATCHES_MAX,
        apparatus: Id | None = None,
        rationale: str | None = None,
    ) -> Steps[Decided[tools.Matches]]:
        of = None if apparatus is None else id_of(apparatus)
        return self._use(task, tools.SearchMemory(query=query, limit=limit, apparatus_id=of, rationale=rationale))

    @operation
    def retrieve_memory(
        self, task: Id, source_ids: str | Iterable[str], *, rationale: str | None = None
    ) -> Steps[Decided[tools.Retrieved]]:
        return self._use(task, tools.RetrieveMemory(source_ids=several(source_ids) or [], rationale=rationale))

    @operation
    def run_calibration(
        self, task: Id, experiment: Id, *, rationale: str | None = None
    ) -> Steps[Decided[tools.Calibrated]]:
        return self._use(task, tools.RunCalibration(experiment_id=id_of(experiment), rationale=rationale))

    @operation
    def estimate_parameters(
        self, task: Id, source_ids: str | Iterable[str], *, rationale: str | None = None
    ) -> Steps[Decided[tools.ParameterFact]]:
        ids = several(source_ids) or []
        return self._use(
            task, tools.EstimateParameters(source_ids=ids, dynamics_assumptions=DYNAMICS, rationale=rationale)
        )

    @operation
    def integrate_public_rules(
        self, task: Id, parameter_fact_id: str, target: Id, *, rationale: str | None = None
    ) -> Steps[Decided[tools.IntegrationFact]]:
        asked = tools.IntegratePublicRules(
            parameter_fact_id=parameter_fact_id, target_id=id_of(target), rationale=rationale
        )
        return self._use(task, asked)

    @operation
    def finish_task(
        self, task: Id, summary: Category, integration_fact_id: str | None = None, *, rationale: str | None = None
    ) -> Steps[Decided[tools.Finished]]:
        return self._use(
            task, tools.Finish(summary=summary, integration_fact_id=integration_fact_id, rationale=rationale)
        )

    def _use(self, task: Id, arguments: tools.Arguments) -> Steps[Any]:
        name = next(name for name, tool in tools.TOOLS.items() if isinstance(arguments, tool.arguments))
        return self._write(_path(task, f"/tools/{name}"), tools.ToolAnswer, arguments)


def _path(task: Id, rest: str = "") -> str:
    return f"/api/tasks/{segment(id_of(task))}{rest}"
