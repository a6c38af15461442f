"""Runs Passdown with a fault planted in it, to show that the checker can fail: `planted.py NAME,… … serve …`."""

import asyncio
import sys
import time
from functools import partial


def no_lock():
    """Decide on rows that were read with no lock held.

    Merely leaving the lock out breaks no guarantee, since the log's primary key then refuses the second writer. So the
    events are still numbered under the lock.
    """
    from passdown.server.eventstore import read_view as view
    from passdown.server.eventstore import writer

    run, prefetch = writer.Writer._run, writer.UnitOfWork.prefetch

    def read_first(self, workspace, commands, earlier, connection):
        early = view.current_view(self._database, connection, workspace)
        early.prefetch(ref for command in commands for ref in command.prefetch)
        connection.info["early"] = early
        time.sleep(0.02)
        return run(self, workspace, commands, earlier, connection)

    def keep_stale(self, *arguments):
        if early := self.connection.info.pop("early", None):
            self._loaded.update(early._loaded)
        prefetch(self, *arguments)

    writer.Writer._run, writer.UnitOfWork.prefetch = read_first, keep_stale


def no_fence_check():
    from passdown_domain.leases import rules

    rules.require_valid = lambda lease, now: None


def line_of_each_node():
    """A waiter stands only behind those of its own node."""
    from msgspec.structs import replace

    from passdown_domain.leases import line

    last_ahead, place_for, own = line.last_ahead, line.place_for, set()

    def noting(whole, request, *others):
        own.add(request)
        return place_for(whole, request, *others)

    def among_own(whole, *others):
        return last_ahead(replace(whole, places=tuple(each for each in whole.places if each.request in own)), *others)

    line.place_for, line.last_ahead = noting, among_own


def answer_before_commit():
    from passdown.server.eventstore.databases.base import Database

    async def write(self, work):
        loop = asyncio.get_running_loop()
        answer = loop.create_future()

        def transact():
            try:
                with self.writing() as connection:
                    loop.call_soon_threadsafe(answer.set_result, work(connection))
                    time.sleep(0.1)
            except Exception as error:
                loop.call_soon_threadsafe(answer.set_exception, error)

        self._write_threads.submit(transact)
        return await answer

    Database.write = write


def clock_of_the_node():
    from passdown.server.eventstore.databases import base as database
    from passdown.server.eventstore.databases.postgres import Postgres

    opening = Postgres.__init__
    Postgres.__init__ = lambda self, url, clock: opening(self, url, database.system_clock)


def no_dependencies():
    from passdown_domain.planning import propagation

    propagation.with_dependencies = lambda thread, changed: thread


def last_notice_again():
    from passdown.server.features.inbox import projection

    read_through = projection.read_through
    projection.read_through = lambda *arguments: max(0, read_through(*arguments) - 1)


def no_second_try():
    """A message that its receiver refuses counts as delivered."""
    from passdown.server.features.webhooks.delivery import Turn

    post = Turn._post

    async def post_and_forget(self, found):
        await post(self, found)

    Turn._post = post_and_forget


def shared_estimates():
    """A task may integrate any estimate that its node has seen integrated."""
    from msgspec.structs import replace

    from passdown_domain.evidence import tools

    integrate, seen = tools.integrate, []

    def among_all(task, *others):
        seen.extend(task.estimates)
        return integrate(replace(task, estimates=tuple(seen)), *others)

    tools.integrate = among_all


def synchronous(level):
    from passdown.server.eventstore.databases.sqlite import Sqlite

    Sqlite._FOR_WRITING += (f"synchronous={level}",)


PLANTS = {
    "no-lock": no_lock,
    "no-fence-check": no_fence_check,
    "line-of-each-node": line_of_each_node,
    "answer-before-commit": answer_before_commit,
    "clock-of-the-node": clock_of_the_node,
    "no-dependencies": no_dependencies,
    "last-notice-again": last_notice_again,
    "no-second-try": no_second_try,
    "shared-estimates": shared_estimates,
    "synchronous-off": partial(synchronous, "OFF"),
    "synchronous-normal": partial(synchronous, "NORMAL"),
}


def prefix(plants):
    """What goes before a server's command."""
    return (sys.executable, "-P", __file__, ",".join(plants)) if plants else ()


if __name__ == "__main__":
    from passdown.cli.main import main

    for name in sys.argv[1].split(","):
        PLANTS[name]()
    del sys.argv[1 : sys.argv.index("serve")]
    main()
