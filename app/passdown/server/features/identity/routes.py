"""The routes of participants and workspaces."""

from passdown.server.features.identity import commands as participants
from passdown.server.features.identity import operator as workspaces
from passdown.server.http.routing import get, post
from passdown_domain.identity.names import NameTaken
from passdown_domain.identity.participants import LastAdmin, ParticipantGone

ROUTES = (
    get("/api/whoami", participants.whoami),
    get("/api/participants", participants.listed),
    post("/api/participants", participants.add, (201,), (NameTaken,)),
    post("/api/participants/{name}/rotate", participants.rotate, refusals=(ParticipantGone,)),
    post("/api/participants/{name}/revoke", participants.revoke, refusals=(ParticipantGone, LastAdmin)),
    post("/api/workspaces", workspaces.add, (201,), (NameTaken,)),
)
