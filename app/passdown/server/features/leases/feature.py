"""What this feature adds to the server."""

from passdown.server.features.leases.commands import expire_overdue
from passdown.server.features.leases.projection import LEASES, PROJECTION
from passdown.server.features.leases.routes import ROUTERS
from passdown.server.runtime.feature import Feature
from passdown.server.runtime.sweeper import Sweep
from passdown_domain import ids

FEATURE = Feature(
    routes=ROUTERS, projections=[PROJECTION], ids={ids.LEASE: LEASES}, sweeps=[Sweep(LEASES.table, expire_overdue)]
)
