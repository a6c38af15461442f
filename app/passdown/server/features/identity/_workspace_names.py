"""What the head learns from events, and the first workspace's list of workspace names."""

from msgspec import Struct
from msgspec.structs import replace

from passdown.server.eventstore.state_tables import View
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown_domain.events import Stamp
from passdown_domain.identity.names import fold
from passdown_domain.workspaces import WorkspaceAdded, WorkspaceCreated


class KnownWorkspace(Struct, frozen=True):
    id: str
    name: str


WORKSPACE_NAMES = View("workspace_names", KnownWorkspace, key=lambda workspace: fold(workspace.name))

projection = Projection()


@projection.on(WorkspaceCreated)
def _created(ledger: Ledger, event: WorkspaceCreated, stamp: Stamp) -> None:
    ledger.head = replace(ledger.head, name=event.name, first=event.first, history=event.history)
    ledger.add(WORKSPACE_NAMES, KnownWorkspace(ledger.workspace, event.name))


@projection.on(WorkspaceAdded)
def _added(ledger: Ledger, event: WorkspaceAdded, stamp: Stamp) -> None:
    ledger.add(WORKSPACE_NAMES, KnownWorkspace(event.workspace_id, event.name))
