"""How often Python looks for cycles of garbage, in a process that works on the database."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def collect_seldom() -> None:
    """What start-up made lives for ever, and what a batch makes is freed with it. Collections would search both."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
