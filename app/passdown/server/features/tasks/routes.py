"""The routes of tasks."""

from litestar import get, post
from litestar.params import FromPath

from passdown.server.features.tasks import commands, queries, scores, tools
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Empty, Page
from passdown.wire.evidence.tasks import (
    CancelledTask,
    Dynamics,
    NewTask,
    OpenedTask,
    Score,
    Scorecard,
    ScoreQuery,
    Task,
    TaskQuery,
    TaskSummary,
)
from passdown.wire.evidence.tools import TOOLS, ToolAnswer
from passdown_domain.evidence.apparatus import TaskOpen
from passdown_domain.evidence.tasks import TargetUsed, TaskEnded
from passdown_domain.evidence.tools import InvalidCall


@get("/api/dynamics", operation_id="task_views_dynamics")
async def get_dynamics(context: Context) -> Dynamics:
    """Give the equations of a simulated apparatus. A task finds them in its own description."""
    return await queries.get_dynamics(context)


@post("/api/tasks", operation_id="tasks_begin", status_code=201, refusals=[TargetUsed])
async def open_task(context: Context, payload: Decoded[NewTask]) -> OpenedTask:
    """Open a task on a simulated apparatus. The answer holds the task's token, which is shown this once."""
    return await commands.open_task(context, payload)


@get("/api/tasks", operation_id="task_views_listed")
async def list_tasks(context: Context, params: Decoded[TaskQuery]) -> Page[TaskSummary]:
    """List tasks in the order of their opening, without their facts, answers or scores."""
    return await queries.list_tasks(context, params)


@get("/api/tasks/{task_id:str}", operation_id="task_views_get")
async def get_task(context: Context, task_id: FromPath[str]) -> Task:
    """Show a task with its own facts. This is for its token, and for auditors and admins."""
    return await queries.get_task(context, task_id)


@post(
    "/api/tasks/{task_id:str}/tools/{tool:str}",
    operation_id="tools_use",
    status_code=200,
    refusals=[InvalidCall, TaskEnded],
    accepts=[tool.arguments for tool in TOOLS.values()],
)
async def call_tool(
    context: Context, task_id: FromPath[str], tool: FromPath[str], payload: Decoded[bytes]
) -> ToolAnswer:
    """Call one of a task's six tools, with the task's token. The body is the tool's arguments as a JSON object.

    Every call spends a decision, an invalid one too. A retry with the same idempotency key spends none.
    """
    return await tools.call_tool(context, task_id, tool, payload)


@post("/api/tasks/{task_id:str}/cancel", operation_id="tasks_cancel", status_code=200, refusals=[TaskEnded])
async def cancel_task(context: Context, task_id: FromPath[str], payload: Decoded[Empty]) -> CancelledTask:
    """End an open task without an answer."""
    return await commands.cancel_task(context, task_id, payload)


@get("/api/tasks/{task_id:str}/score", operation_id="scores_get", refusals=[TaskOpen])
async def get_score(context: Context, task_id: FromPath[str]) -> Score:
    """Score a task that is over: was it right, did it cite its own integration, and did its evidence apply?"""
    return await scores.get_score(context, task_id)


@get("/api/scores", operation_id="scores_summary")
async def get_scorecard(context: Context, params: Decoded[ScoreQuery]) -> Scorecard:
    """Sum up the scores of all tasks, or those of one apparatus, series or contract."""
    return await scores.get_scorecard(context, params)


ROUTERS = [
    api_router(
        "evidence", [get_dynamics, open_task, list_tasks, get_task, call_tool, cancel_task, get_score, get_scorecard]
    )
]
