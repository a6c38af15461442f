"""The routes of topics and the policy."""

from passdown.server.features.topics import judging
from passdown.server.features.topics import queries as topics
from passdown.server.http.routing import get, post, put

ROUTES = (
    get("/api/policy", topics.policy),
    get("/api/topics", topics.listed),
    get("/api/topics/{topic}", topics.get),
    put(
        "/api/topics/{topic}",
        topics.define,
        (201, 200),
        choose=lambda topic: 201 if topic.revision == 1 and not isinstance(topic, topics.Unchanged) else 200,
    ),
    post("/api/topics/{topic}/check", judging.check),
)
