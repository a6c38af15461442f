"""The routes of checkpoints and proofs."""

from passdown.server.features.proofs import queries as proofs
from passdown.server.http.routing import get
from passdown_domain.proofs.keys import CannotSign
from passdown_domain.proofs.leaves import LogDamaged

ROUTES = (
    get("/api/log/entries", proofs.entries),
    get("/api/log/checkpoint", proofs.checkpoint, media_type="text/plain", refusals=(CannotSign, LogDamaged)),
    get("/api/log/key", proofs.key, refusals=(CannotSign, LogDamaged)),
    get("/api/log/proof/inclusion", proofs.inclusion, refusals=(LogDamaged,)),
    get("/api/log/proof/consistency", proofs.consistency, refusals=(LogDamaged,)),
)
