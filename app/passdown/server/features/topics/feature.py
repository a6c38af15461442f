"""What this feature adds to the server."""

from passdown.server.features.topics.projection import PROJECTION
from passdown.server.features.topics.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION])
