"""A client that runs evidence tasks."""

from contextlib import contextmanager

from tests.faults.traffic.client import Client

_REST = 0.5


class Solver(Client):
    """Opens one task after another. In each it also tries to use the estimate of the one before."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._earlier = None

    def step(self):
        asked = {"apparatus_id": self.world.apparatus, "ttl_seconds": self.marked(3000)}
        if (opened := self.write("open_task", asked, path="/api/tasks")).succeeded:
            with self._as_task(opened.answer):
                self._solve(opened.answer)
        self.world.stopping.wait(_REST)

    @contextmanager
    def _as_task(self, task):
        own, self.token, self.task_id = self.token, task["token"], task["id"]
        yield
        self.token, self.task_id = own, None

    def _solve(self, task):
        target = task["target"]["id"]
        if self._earlier:
            self._call("integrate_public_rules", parameter_fact_id=self._earlier, target_id=target)
        if not (seen := self._call("run_calibration", experiment_id=task["calibrations"][0]["id"])):
            return
        dynamics = task["dynamics"]["id"]
        if not (estimate := self._call("estimate_parameters", source_ids=[seen["id"]], dynamics_assumptions=dynamics)):
            return
        self._earlier = estimate["fact_id"]
        if fact := self._call("integrate_public_rules", parameter_fact_id=self._earlier, target_id=target):
            self.read("task", f"/api/tasks/{task['id']}")
            self._call("finish", summary=fact["status"], integration_fact_id=fact["fact_id"])

    def _call(self, tool, **arguments):
        path = f"/api/tasks/{self.task_id}/tools/{tool}"
        return self.write("tool", arguments | {"rationale": self.new_key()}, path=path).answer.get("result")
