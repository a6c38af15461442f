"""A workspace with something in it, to look around in."""

from msgspec import Struct

from passdown import Client
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import table
from passdown.client import profiles
from passdown_domain.errors import Forbidden

_TOUR = (
    ("web --open", "the board, the plan and your inbox, in a browser"),
    ("ready", "what an agent would be given next"),
    ("inbox", "a question, a review, an offer and a mention for you"),
    ("list", "every handoff and its state"),
    ("leases", "who holds what"),
    ("resume {thread}", "work whose holders vanished twice"),
    ("log", "all that happened"),
)


class Demo(Struct, frozen=True):
    workspace: str
    profile: str
    url: str


@command()
def demo(context: CommandContext) -> None:
    """Fill a new workspace with an invented day of work.

    This needs the admin of a running server. Your own workspace gets one event, which records that the other was
    made, and your current profile stays current. Each run makes another workspace, and none can be removed.
    """
    from passdown.demo import day  # Only here, to keep the start of other commands short.

    profiles.load()  # If the token could not be saved, the workspace would be out of reach for ever.
    try:
        url, workspace = context.client.url, day.new_workspace(context.client)
    except Forbidden as error:
        error.add_note("A working copy that is set up acts as its member. A person adds --profile with an admin's.")
        raise
    profile = profiles.add(workspace.name, profiles.Profile(url, workspace.token), current=False)
    with Client(url, workspace.token) as admin:
        day.fill(admin)
        thread = max(admin.threads().items, key=lambda each: each.takeovers).id
    tour = [(f"passdown --profile {profile} {words.format(thread=thread)}", shows) for words, shows in _TOUR]
    context.show(
        Demo(workspace.name, profile, url),
        lambda _: (
            f"The workspace {workspace.name} now holds a day of work by an invented team.\n\n"
            + table(("TRY", "TO SEE"), tour)
        ),
    )
