"""What this feature adds to the server."""

from passdown.server.features.inbox.projection import PROJECTION
from passdown.server.features.inbox.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION])
