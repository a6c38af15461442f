"""What a task's token gets: its task as the server's instructions, and its six tools."""

import msgspec

from passdown.mcp import results
from passdown.mcp.results import Result
from passdown.server.features.tasks.queries import get_task
from passdown.server.features.tasks.tools import call_tool
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.decoding import decode_query
from passdown.wire.common import Name, Request
from passdown_domain.evidence.tasks import caller_name

# The ids come first, because some clients cut long instructions short.
_BRIEFING = (
    "id",
    "state",
    "decisions_left",
    "apparatus",
    "target",
    "calibrations",
    "objective",
    "contracts",
    "dynamics",
)


class _Called(Request, frozen=True):
    """A tool's name is checked as the route checks its path, since the log keeps it."""

    tool: Name = ""


async def briefing(context: RequestContext) -> str:
    task = msgspec.to_builtins(await get_task(context, _task_id(context)))
    return f"Your task: {results.encoded({name: task[name] for name in _BRIEFING})}"


async def use(context: RequestContext, name: str, raw: bytes) -> Result:
    """Nothing is mended on the way, since an invalid call must spend its decision. No participant's text comes back."""
    answer = await call_tool(context, _task_id(context), decode_query([("tool", name)], _Called).tool, raw)
    return Result(results.fitted(msgspec.to_builtins(answer), "GET /api/tasks/{id} has your facts in full."))


def _task_id(context: RequestContext) -> str:
    return context.caller.name.removeprefix(caller_name(""))
