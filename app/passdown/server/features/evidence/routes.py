"""The routes of evidence."""

from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.evidence import queries as observations
from passdown.server.features.tasks import commands as tasks
from passdown.server.features.tasks import queries as task_views
from passdown.server.features.tasks import scores, tools
from passdown.server.features.threads import _invalidated as invalidated
from passdown.server.http.routing import get, post
from passdown.wire.tools import TOOLS
from passdown_domain.evidence.apparatus import CertificateBroken, TaskOpen
from passdown_domain.evidence.tasks import TargetUsed, TaskEnded
from passdown_domain.evidence.tools import InvalidCall

ROUTES = (
    post("/api/apparatus", apparatus.register, (201,)),
    get("/api/apparatus", apparatus.listed),
    get("/api/apparatus/{apparatus_id}", apparatus.get),
    post("/api/apparatus/{apparatus_id}/changes", apparatus.change, (201,), (TaskOpen, CertificateBroken)),
    get("/api/apparatus/{apparatus_id}/changes", apparatus.boundaries),
    post("/api/observations", observations.report, (201,)),
    get("/api/observations", observations.listed),
    get("/api/observations/{observation_id}", observations.get),
    get("/api/invalidated-threads", invalidated.threads),
    get("/api/dynamics", task_views.dynamics),
    post("/api/tasks", tasks.begin, (201,), (TargetUsed,)),
    get("/api/tasks", task_views.listed),
    get("/api/tasks/{task_id}", task_views.get),
    post(
        "/api/tasks/{task_id}/tools/{tool}",
        tools.use,
        refusals=(InvalidCall, TaskEnded),
        accepts=tuple(tool.arguments for tool in TOOLS.values()),
    ),
    post("/api/tasks/{task_id}/cancel", tasks.cancel, refusals=(TaskEnded,)),
    get("/api/tasks/{task_id}/score", scores.get, refusals=(TaskOpen,)),
    get("/api/scores", scores.summary),
)
