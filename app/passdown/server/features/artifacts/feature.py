"""What this feature adds to the server."""

from passdown.server.features.artifacts.projection import PROJECTION
from passdown.server.features.artifacts.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION])
