"""The answers of a release that today's server is right to give differently."""

from passdown_domain.planning.backlog import BACKLOG

BUILT_IN = {"topic": "backlog", "revision": 0, "tagline": BACKLOG.tagline, "enforces": True}
# For each report, the states that a thread reaches from it only if it is reopened.
ONLY_BY_REOPENING = {"blocked": ["open"], "done": ["open", "claimed"], "abandoned": ["open", "claimed"]}
FIRST_PARAGRAPHS = ("Next: rerun it.", "Ж is its first letter.", "一 is its first letter.")
STILL_OPEN, NO_BLOCKER = "the worker treats HTTP 402 as a passing fault.", "No blocker is named."


def without_ended_statuses(answer):
    """A release showed a reopened thread with the status that the reopening had ended."""
    if isinstance(answer, list):
        return list(map(without_ended_statuses, answer))
    if not isinstance(answer, dict):
        return answer
    answer = {key: without_ended_statuses(value) for key, value in answer.items()}
    reported = answer["status"]["state"] if isinstance(answer.get("status"), dict) else None
    return answer | {"status": None} if answer.get("state") in ONLY_BY_REOPENING.get(reported, ()) else answer


def read_as_stated(body):
    """A release's resume took a first paragraph for an objective, and missed what a post calls still open."""
    if body.get("kind") == "artifact" and body["objective"] in FIRST_PARAGRAPHS:
        return body | {"objective": None}
    if (
        body.get("kind") == "thread"
        and not body["blockers"]
        and f"Still open: {STILL_OPEN}" in (body["source_text"] or "")
    ):
        return body | {"blockers": STILL_OPEN, "missing": [each for each in body["missing"] if each != NO_BLOCKER]}
    return body


def corrected(path, body, today):
    """A release's answer as it is due today. The built-in backlog follows the topics that a workspace had."""
    if path.partition("?")[0].endswith("/resume"):
        body = read_as_stated(body)
    if path.partition("?")[0] == "/api/discover" and "searched" in body:  # It says where it looks, which is now more.
        body = body | {"searched": body["searched"].replace("posts, replies and", "posts, replies, comments and")}
    if path.partition("?")[0] != "/api/topics" or "items" not in body or body["next"]:
        return without_ended_statuses(body)
    if today["next"]:  # The last page was full, so there is now one more.
        return body | {"next": today["next"]}
    return body | {"items": [*body["items"], BUILT_IN]}
