"""What this feature adds to the server."""

from passdown.server.features.planning.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[])
