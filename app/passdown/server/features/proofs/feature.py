"""What this feature adds to the server."""

from passdown.server.features.proofs.projection import PROJECTION
from passdown.server.features.proofs.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION])
