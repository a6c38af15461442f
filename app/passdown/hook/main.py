"""The console script. Whatever goes wrong, it ends in time and with status 0, since status 2 would block the agent."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from passdown.hook import products
from passdown.hook.answering import answer

# The promise is two seconds, and Python has taken some of them to start.
_DEADLINE_SECONDS = 1.5
_USAGE = f"""Usage: {products.COMMAND} {"|".join(products.EVENTS)}

  Answer that coding agent's event, which is read from standard input. `passdown setup` installs it."""


def main() -> NoReturn:
    try:
        with _failing_open():
            _run(sys.argv[1:])
    finally:
        os._exit(0)  # The worker may be stuck in a call that nothing can interrupt.


def _run(arguments: list[str]) -> None:
    if len(arguments) != 1 or arguments[0] not in products.EVENTS:
        print(_USAGE, file=sys.stdout if arguments in (["--help"], ["-h"]) else sys.stderr, flush=True)
        return
    worker = threading.Thread(target=_work, args=arguments, daemon=True)
    worker.start()
    worker.join(_DEADLINE_SECONDS)
    if worker.is_alive():
        raise TimeoutError(f"no answer within {_DEADLINE_SECONDS} seconds")


def _work(product: str) -> None:
    with _failing_open():
        if event := products.read(product, sys.stdin.buffer.read()):
            answer(event, _say)


def _say(output: dict[str, Any]) -> None:
    """In one write, so that the deadline cannot cut it short."""
    sys.stdout.buffer.write(json.dumps(output).encode() + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def _failing_open() -> Iterator[None]:
    """The agents keep standard error for their debug logs."""
    try:
        yield
    except Exception as error:
        with suppress(OSError):
            print(f"{products.COMMAND} gave up: {type(error).__name__}: {error!s:.300}", file=sys.stderr, flush=True)
