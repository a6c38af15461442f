"""What this feature adds to the server."""

from passdown.server.features.conversation.projection import COMMENTS, PROJECTION
from passdown.server.features.conversation.routes import ROUTERS
from passdown.server.runtime.feature import Feature
from passdown_domain import ids

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION], ids=dict.fromkeys(ids.COMMENTS, COMMENTS))
