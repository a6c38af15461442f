"""Holds a history against the guarantees. It imports nothing from Passdown, and knows only what the API documents."""

from typing import NamedTuple

from tests.faults.checker import leases, line, log, notices, plans, tasks, writes


class Violation(NamedTuple):
    guarantee: str
    evidence: str

    def __str__(self):
        return f"{self.guarantee}: {self.evidence}"


def check(history):
    parts = (leases, line, writes, log, plans, notices, tasks)
    return [Violation(*found) for part in parts for found in part.check(history)]
