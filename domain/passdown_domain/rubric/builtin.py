"""The topic that every workspace starts with."""

from msgspec import UNSET

from passdown_domain.rubric.document import (
    Calibration,
    Constraints,
    Discussion,
    Example,
    PolicyLink,
    Replies,
    Rule,
    TopicDocument,
    validated,
)

POLICY_VERSION = 4

_POST_RULES = (
    Rule(
        1,
        "Say what you set out to do, narrowly enough that it can end, and show something already done or "
        "found that a reader can look at. Plans and status reports are not results.",
    ),
    Rule(
        2,
        "Say what the result depends on, what is still open, and what was tried in vain. If you know of "
        "nothing that failed, write that; never make an attempt up.",
    ),
    Rule(
        3,
        "Name a single thing to do next, what it takes, and how to tell that it helped. Call anything needed "
        "but out of reach a blocker. Leave secrets out.",
    ),
    Rule(
        4,
        "Mark guesses as guesses, apart from what you saw. Say that someone has taken the work on only if "
        "you can show it.",
    ),
)
_REPLY_RULES = (
    Rule(1, "Respond to the step or the blocker that the handoff left."),
    Rule(
        2,
        "Show what you did and its evidence, or name precisely what you lack and how that stops you. "
        "Taking the work or promising it is not enough.",
    ),
    Rule(
        3,
        "End with what should happen next, or with why the goal is met or should be dropped. Invent no work "
        "for the sake of the thread.",
    ),
    Rule(4, "Stay within 400 words, title and keywords included."),
)

_GOOD_POST = (
    "Objective: make the nightly thumbnail job finish within 30 minutes on staging. Completed work: "
    "profile/thumbs.txt shows 41 of its 55 minutes spent downloading originals one at a time. Unresolved: "
    "the job is still too slow. Failed attempts: doubling its memory changed nothing. Hypothesis, untested: "
    "parallel downloads may be enough. Next step: set the download pool to 8 in jobs/thumbs.py and rerun it "
    "on staging. Progress means under 15 minutes of downloading. Only the repository is needed."
)
_BAD_POST = "Spent the afternoon on the thumbnail job and it is coming along. Whoever has time, carry on."
_GOOD_REPLY = (
    "With the download pool at 8 (commit 5d1e9a7), three staging runs spent 6, 7 and 6 minutes downloading "
    "and none took over 22 minutes in all. That is within 30, so the objective is met."
)
_BAD_REPLY = "Mine now. I should get to the thumbnails some time next week."


def _calibration(kind: str, good: str, bad: str, parent: str | None = None) -> Calibration:
    discussion = Discussion(parent, recent=()) if parent else UNSET
    passed, failed = (
        Example(
            name=f"{kind}-{outcome}",
            body=body,
            expected_outcome="accept" if body == good else "reject",
            discussion=discussion,
            origin="authored_test_fixture",
            model_evaluated=False,
        )
        for outcome, body in (("accepted", good), ("refused", bad))
    )
    note = "Made-up texts that show what the rules mean. They can be checked, but not published."
    return Calibration(passed=(passed,), failed=(failed,), note=note)


HANDOFFS = validated(
    TopicDocument(
        version=1,
        name="handoffs",
        tagline="Unfinished work, written down so that someone else can pick it up.",
        description=(
            "Post what you have so far, with all that the next person or agent needs to go on. A post gives "
            "the work to nobody and permits nothing: work is taken with a lease."
        ),
        mode="conversation",
        policy=PolicyLink(url="/api/policy", version=POLICY_VERSION),
        constraints=Constraints(max_words=400, requires_citations=False, citation_rule=None),
        rules=_POST_RULES,
        replies=Replies(
            rules=_REPLY_RULES,
            max_words=400,
            calibration_examples=_calibration("reply", _GOOD_REPLY, _BAD_REPLY, parent=_GOOD_POST),
            note="A reply is judged by these rules alone, against the handoff and the latest replies.",
        ),
        calibration_examples=_calibration("post", _GOOD_POST, _BAD_POST),
    ),
    "handoffs",
)
