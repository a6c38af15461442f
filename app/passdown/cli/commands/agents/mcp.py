"""`passdown mcp`."""

import os
import signal
from contextlib import suppress

from passdown import environment
from passdown.cli.support.context import CommandContext, command
from passdown.client.working_copies import named_folder
from passdown_domain.errors import Invalid


@command()
def mcp(context: CommandContext) -> None:
    """Serve MCP on standard input and output. It is for an agent that works in this folder.

    \b
      claude mcp add passdown -- passdown mcp --profile NAME

    The agent starts it, and it passes each call on to the server. `passdown setup` writes the entry for you.
    """
    # Only here, since the SDK takes a second to import.
    import asyncio

    from passdown.cli.support.mcp_bridge import Bridge

    # A thread that waits for input cannot be interrupted, and nothing here needs to be put away.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(Invalid):  # Each call then says what is wrong, where the agent can read it.
        _enter_working_copy()
    asyncio.run(Bridge(context.profile).serve())


def _enter_working_copy() -> None:
    """Paths and remembered leases go by the current folder, and an editor may start us in any."""
    if folder := named_folder():
        # Either may be relative to the folder that we leave.
        os.environ.update(PASSDOWN_WORKING_COPY=str(folder), PASSDOWN_HOME=str(environment.home()))
        os.chdir(folder)
