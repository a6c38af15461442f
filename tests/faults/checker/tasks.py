"""No fact that one task has derived reaches another."""

import re

_FACT = re.compile(r"'\w*fact_id': '(\w+)'")
_DERIVED = ("task.estimated", "task.integrated")


def check(history):
    derived = [event for event in history.log if event["type"] in _DERIVED]
    owners = {event["content"]["fact"]["fact_id"]: event["data"]["task_id"] for event in derived}
    uses = [(f"event {event['seq']}", event["data"]["task_id"], event["content"]) for event in derived]
    uses += [(f"the answer to {each.key}", each.task_id, each.answer) for each in history.exchanges if each.task_id]
    for where, task, said in uses:
        for fact in _FACT.findall(repr(said)):
            if owners.get(fact, task) != task:
                yield "task-scoped", f"{where} gives {task} the fact {fact} of {owners[fact]}"
