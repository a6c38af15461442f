"""Agents that run evidence tasks side by side, and now and then reach for what belongs to another task."""

import asyncio

from tests.simulation.agents import Agent
from tests.simulation.clients import Client

_DYNAMICS = "chronomata-symmetric-ab-v1"
_WEEK = 7 * 24 * 3600


class Solver(Agent):
    """An admin who opens a task, and then works on it with the task's own token."""

    PAUSE_SECONDS = 0.1

    def habits(self):
        return {"solve": 1}

    async def solve(self):
        apparatus = self.one_of(self.episode.apparatus)
        if not (task := await self.do("open task", apparatus_id=apparatus, ttl_seconds=_WEEK)):
            return
        client = Client(self.episode, f"task:{task['id']}", task["token"])

        async def call(tool, **arguments):
            await asyncio.sleep(self.chance.expovariate(50))
            answer = await client.do("call tool", task["id"], tool, **arguments)
            return answer["result"] if answer else {}

        sources = await (self.recall(call, apparatus) if self.maybe(0.4) else self.calibrate(call, task))
        estimate = await call("estimate_parameters", source_ids=sources, dynamics_assumptions=_DYNAMICS)
        target = task["target"]["id"]
        if self.maybe(0.5):
            await call("integrate_public_rules", parameter_fact_id=self.anothers("task.estimated"), target_id=target)
        own = estimate.get("fact_id", "none")
        integration = await call("integrate_public_rules", parameter_fact_id=own, target_id=target)
        await client.do("show task", self.one_of(self.episode.checker.tasks.opened) if self.maybe(0.3) else task["id"])
        cited = self.anothers("task.integrated") if self.maybe(0.3) else integration.get("fact_id")
        await call("finish", summary=integration.get("status", "OCCURS"), integration_fact_id=cited)

    async def calibrate(self, call, task):
        observation = await call("run_calibration", experiment_id=self.one_of(task["calibrations"])["id"])
        return [observation.get("id", "none")]

    async def recall(self, call, apparatus):
        found = await call("search_memory", query="calibration", apparatus_id=apparatus, limit=2)
        sources = [each["id"] for each in found.get("matches", ())] or ["none"]
        await call("retrieve_memory", source_ids=sources)
        return sources

    def anothers(self, event_type):
        """One of the latest facts of a kind, which is mostly of another task."""
        facts = self.episode.checker.tasks.facts
        return self.one_of([fact for fact, made in facts.items() if made.type == event_type][-4:]) or "none"
