"""What an episode comes to: its violations, and how often each thing happened."""

from collections import Counter

from tests.faults.checker import Violation


class Tally:
    def __init__(self):
        self.counts, self.violations = Counter(), []

    def count(self, group, name, times=1):
        self.counts[group, name] += times

    def saw(self, name, times=1):
        """Count a case that a guarantee was held against. A check that meets none proves nothing."""
        self.count("cases", name, times)

    def violated(self, guarantee, evidence):
        self.violations.append(Violation(guarantee, evidence))

    def group(self, wanted):
        return {name: count for (group, name), count in sorted(self.counts.items()) if group == wanted and count}

    def total(self, group):
        return sum(self.group(group).values())
