"""What this feature adds to the server."""

from passdown.server.features.threads.projection import PROJECTION, REPLIES, THREADS
from passdown.server.features.threads.routes import ROUTERS
from passdown.server.runtime.feature import Feature
from passdown_domain import ids

FEATURE = Feature(routes=ROUTERS, projections=[PROJECTION], ids={ids.THREAD: THREADS, ids.REPLY: REPLIES})
