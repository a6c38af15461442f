"""Running `passdown` in a fork of a process that has imported the server. Imports are most of a server's start."""

import multiprocessing
import os
import sys

from passdown.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["passdown.cli.main", "passdown.server.app", "passdown.server.http.server", "litestar.plugins.pydantic", "psycopg"]
)


def fork(arguments, environment, log):
    """The started process, and its output. Its errors are appended to the file `log`."""
    reading, writing = _FORKS.Pipe(duplex=False)
    with reading, writing:
        process = _FORKS.Process(target=_run, args=(arguments, environment, writing, log), daemon=True)
        process.start()
        return process, os.fdopen(os.dup(reading.fileno()), "rb")


def _run(arguments, environment, output, log):
    with output, log.open("ab") as errors:
        os.dup2(output.fileno(), 1)
        os.dup2(errors.fileno(), 2)
    sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w", buffering=1)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    main()
