"""Several server processes on one socket. Each is a node like any other, and shares nothing with the rest."""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import structlog

from passdown.server.app import create_app, open_store
from passdown.server.http.server import Server
from passdown.server.http.telemetry import log_to_stderr
from passdown.server.settings import Settings
from passdown_domain.errors import PassdownError

log = structlog.get_logger()


def serve_with_workers(listener: socket.socket, count: int, ready: Callable[[], None]) -> None:
    """Run until SIGTERM or SIGINT, and replace any worker that dies."""
    workers: list[BaseProcess] = []
    with tempfile.TemporaryDirectory(prefix="passdown-metrics-") as metrics:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            for _ in range(count):
                _start(listener, workers)
            ready()
            while True:
                wait([worker.sentinel for worker in workers])
                for dead in [worker for worker in workers if not worker.is_alive()]:
                    log.error("a worker died", pid=dead.pid, status=dead.exitcode)
                    workers.remove(dead)
                    _start(listener, workers)
        except KeyboardInterrupt:
            pass
        finally:
            listener.close()
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.join()


def _start(listener: socket.socket, workers: list[BaseProcess]) -> None:
    context = multiprocessing.get_context("spawn")
    hear, tell = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(listener, tell))
    with hear:
        with tell:
            worker.start()
        workers.append(worker)
        try:
            log.info("a worker started", pid=hear.recv())
        except EOFError:
            raise PassdownError("A worker could not start. Its own message is above.") from None


def _work(listener: socket.socket, tell: Connection) -> None:
    os.setpgrp()  # Ctrl-C is for the parent, which then stops each worker once.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    settings = Settings.from_environment()
    log_to_stderr(settings.log_level)
    with closing(open_store(settings.database_url)) as store:
        Server(create_app(store, settings), lambda: tell.send(os.getpid())).serve_until_stopped(listener)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
