"""What this feature adds to the server."""

from passdown.server.features.tasks.projection import PROJECTION, TASKS
from passdown.server.features.tasks.routes import ROUTERS
from passdown.server.runtime.feature import Feature
from passdown_domain import ids

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION], ids={ids.TASK: TASKS})
