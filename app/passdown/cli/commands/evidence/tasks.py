"""Opening, solving and scoring tasks."""

from typing import Any, get_args

import click
import msgspec

from passdown.cli.commands.evidence.apparatus import narrowed, of_apparatus, resolve
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command, safe_json
from passdown.cli.support.inputs import read_text
from passdown.cli.support.layout import listing, local, strong, table
from passdown.cli.support.times import DURATION
from passdown.wire.evidence.tasks import Score, Scorecard, Task
from passdown.wire.evidence.tools import ParameterFact, ToolAnswer
from passdown_domain.evidence.contracts import Contract
from passdown_domain.evidence.dynamics import CALIBRATION_STEPS
from passdown_domain.evidence.tasks import TASK_TTL_DEFAULT
from passdown_domain.text import printable

_task = click.argument("task_id", metavar="TASK")
_of_series = click.option("--series", help="Only this series.")


@click.group()
def task() -> None:
    """Open, solve and score prediction tasks."""


@command("open", group=task)
@click.argument("apparatus")
@click.option("--separation", metavar="METRES", help="The target's separation. [default: random]")
@click.option("--threshold", metavar="METRES", help="The reduction to exceed. [default: random]")
@click.option("--steps", type=int, default=CALIBRATION_STEPS, show_default=True)
@click.option("--ttl", "ttl_seconds", type=DURATION, default=TASK_TTL_DEFAULT, help="Time allowed. [default: 1h]")
@click.option("--series", help="A label that groups tasks for a scorecard.")
def open_(context: CommandContext, apparatus: str, **settings: Any) -> None:
    """Open a task, and print its token. For admins.

    \b
      passdown apparatus add rig --simulated
      passdown task open rig --separation 7 --threshold 1.5
    """
    opened = context.client.open_task(resolve(context, apparatus), **settings)
    context.show(opened, lambda _: f"{_render(opened)}\n\nIts token, shown this once:\n{printable(opened.token)}")


@command(group=task)
@_task
def show(context: CommandContext, task_id: str) -> None:
    """Show a task with its own facts."""
    context.show(context.client.task(task_id), _render)


@command("list", group=task)
@of_apparatus
@_of_series
@options.paged
def list_(context: CommandContext, apparatus: str | None, **query: Any) -> None:
    """List tasks, the newest first."""
    page = options.fetch(context, context.client.tasks, apparatus=narrowed(context, apparatus), order="desc", **query)
    rows = ((t.id, t.state, t.apparatus.id, t.series, t.decisions_left, local(t.opened_at)) for t in page.items)
    headings = ("TASK", "STATE", "APPARATUS", "SERIES", "LEFT", "OPENED")
    context.show(page, lambda _: listing(page, headings, rows, "No task matches. `passdown task open` opens one."))


@command(group=task)
@_task
@click.argument("tool")
@click.argument("arguments", required=False)
@click.option("-f", "--file", help="Read the arguments from a file, or with - from standard input.")
def call(context: CommandContext, task_id: str, tool: str, arguments: str | None, file: str | None) -> None:
    """Call a tool with JSON arguments, using the task's token. An invalid call spends a decision too.

    \b
      PASSDOWN_TOKEN=... passdown task call TASK search_memory '{"query": "calibration"}'
    """
    if (arguments is None) == (file is None):
        raise click.UsageError("Give the arguments as JSON, or with --file. No decision was spent.")
    text = read_text(file or "-") if arguments is None or arguments == "-" else arguments
    context.show(context.client.call_tool(task_id, tool, text.encode(errors="surrogateescape")), _answer)


@command(group=task)
@_task
def cancel(context: CommandContext, task_id: str) -> None:
    """End an open task without an answer. For admins."""
    context.show(context.client.cancel_task(task_id), lambda cancelled: printable(f"Cancelled {cancelled.id}."))


@command(group=task)
@_task
def score(context: CommandContext, task_id: str) -> None:
    """Show the score of a task that is over. For auditors and admins."""
    context.show(context.client.score(task_id), _score)


@command(group=task)
@of_apparatus
@_of_series
@click.option("--contract", type=click.Choice(get_args(Contract)))
def scores(context: CommandContext, apparatus: str | None, **query: Any) -> None:
    """Sum up the scores of many tasks. For auditors and admins.

    \b
      passdown task scores --apparatus rig --contract CERTIFIED_VERSION
    """
    context.show(context.client.scorecard(apparatus=narrowed(context, apparatus), **query), _scorecard)


@command(group=task)
def dynamics(context: CommandContext) -> None:
    """Show the equations of a simulated apparatus."""
    context.show(context.client.dynamics(), lambda shown: f"{strong(shown.id)}\n{printable(shown.definition)}")


def _render(shown: Task) -> str:
    target, on = shown.target, shown.apparatus
    lines = [
        f"Decisions left: {shown.decisions_left}. Deadline: {local(shown.deadline)}.",
        f"Apparatus {on.id}: {on.contract}{f', version {on.certified_version}' if on.certified_version else ''}",
        f"Target {target.id}: from {target.separation} m, {target.steps} steps, threshold {target.threshold} m",
        *(f"Calibration {each.id}: from {each.separation} m, {each.steps} steps" for each in shown.calibrations),
        *(
            f"Estimate {fact.fact_id}: k from {fact.interval[0]} to {fact.interval[1]} {fact.units}"
            if isinstance(fact, ParameterFact)
            else f"Integration {fact.fact_id}: {fact.status}"
            for fact in shown.facts
        ),
    ]
    if said := shown.conclusion:
        lines.append(f"Answer: {said.summary}, citing {said.integration_fact_id!r}")
    else:
        lines += ["", shown.objective, "", shown.dynamics.definition, ""]
        lines += [f"{name}: {text}" for name, text in (*shown.contracts.items(), *shown.tools.items())]
    return "\n".join([strong(f"Task {shown.id} is {shown.state}."), *map(printable, lines)])


def _answer(answer: ToolAnswer) -> str:
    result = msgspec.json.format(safe_json(answer.result), indent=2).decode()
    return f"{result}\nDecisions left: {answer.decisions_left}."


def _score(shown: Score) -> str:
    words = {True: "yes", False: "no", None: "-"}
    row = (shown.state, shown.summary, words[shown.correct], shown.citation, words[shown.supported], shown.decisions)
    return table(("STATE", "ANSWER", "CORRECT", "CITATION", "SUPPORTED", "DECISIONS"), [row])


def _scorecard(card: Scorecard) -> str:
    counts: dict[str, dict[Any, int]] = {
        "Tasks": card.states,
        "Answers": {"correct": card.correct, "wrong": card.wrong, "abstained": card.abstained},
        "Classifications": {"supported": card.supported, "unsupported": card.unsupported},
        "Citations": card.citations,
        "Decisions": {"in all": card.decisions, "invalid": card.invalid_calls},
    }
    return "\n".join(
        printable(f"{label}: {', '.join(f'{count:,} {name}' for name, count in parts.items())}")
        for label, parts in counts.items()
    )
