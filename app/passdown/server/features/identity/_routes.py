"""The route that makes a sign-in link."""

from passdown.server.features.identity import sign_ins
from passdown.server.http.routing import post

ROUTES = (post("/api/sign-in-links", sign_ins.link, (201,)),)
