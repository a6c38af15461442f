"""What this feature adds to the server."""

from passdown.server.features.evidence import citation_index
from passdown.server.features.evidence.projection import APPARATUS, OBSERVATIONS, PROJECTION
from passdown.server.features.evidence.routes import ROUTERS
from passdown.server.runtime.feature import Feature
from passdown_domain import ids

FEATURE = Feature(
    routes=ROUTERS,
    projections=[PROJECTION, citation_index.PROJECTION],
    ids={ids.APPARATUS: APPARATUS, ids.OBSERVATION: OBSERVATIONS},
)
