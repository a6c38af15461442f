"""What this feature adds to the server."""

from passdown.server.features.identity.projection import PROJECTION
from passdown.server.features.identity.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION])
