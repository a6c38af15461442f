"""A bound on the work of looking for conflicts, which is done under the lock and so keeps every other write waiting."""

from passdown_domain.errors import Invalid
from passdown_domain.limits import limit

# Work is counted and not timed, so that a claim gets the same answer on any machine. A step is about a microsecond.
STEPS_MAX = limit("conflict_search_max_steps", 80_000)


class TooBroad(Invalid):
    """The paths would have to be compared with too many that are leased."""

    code = "claim_too_broad"


class Budget:
    def __init__(self, steps: int = STEPS_MAX) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooBroad(
                "These paths would take too long to compare with those that are leased. Name fewer at once, and start "
                "each pattern with its folder, as in `web/**/cache/**` for `**/cache/**`.",
                field="resources",
            )
