"""Whose each derived fact is: task-scoped."""

import json
import re

_WORD = re.compile(r"\w+")


class Tasks:
    """`facts` has the event that derived each."""

    def __init__(self, tally):
        self._tally, self.opened, self.facts = tally, [], {}

    def _foreign(self, task_id, value):
        """The facts of other tasks that are named anywhere in a value."""
        named = (word for word in _WORD.findall(json.dumps(value)) if word in self.facts)
        return [fact for fact in named if self.facts[fact].data["task_id"] != task_id]

    def apply(self, event):
        task_id, content = event.data["task_id"], event.content
        if event.type == "task.opened":
            self.opened.append(task_id)
        elif event.type in ("task.estimated", "task.integrated"):
            self.facts[content["fact"]["fact_id"]] = event
            if foreign := self._foreign(task_id, content):
                self._tally.violated("task-scoped", f"event {event.seq} derives a fact from another task's {foreign}")
        elif event.type == "task.finished" and self._foreign(task_id, content["conclusion"]):
            self._tally.saw("task cites another's fact")
            if content["score"]["citation"] == "valid" or content["score"]["supported"]:
                self._tally.violated("task-scoped", f"event {event.seq} gives credit for another task's fact")

    def check_answer(self, attempt):
        """A task is shown no fact of another, but for an id that it gave itself and gets back."""
        operation = attempt.operation
        task_id = operation.actor.removeprefix("task:")
        given = self._foreign(task_id, operation.request)
        self._tally.saw("task builds on another's fact", "parameter_fact_id" in operation.request and bool(given))
        self._tally.saw("task asks to see another", operation.about[0] != task_id)
        if shown := set(self._foreign(task_id, [attempt.answer, attempt.refusal])).difference(given):
            self._tally.violated("task-scoped", f"{attempt} was shown {sorted(shown)}, of another task")
