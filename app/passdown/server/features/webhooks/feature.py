"""What this feature adds to the server."""

from passdown.server.features.webhooks.delivery import keep_delivering
from passdown.server.features.webhooks.projection import PROJECTION
from passdown.server.features.webhooks.routes import ROUTERS
from passdown.server.runtime.feature import Feature

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION], workers=[keep_delivering])
