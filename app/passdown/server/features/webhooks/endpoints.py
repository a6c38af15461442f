"""Each webhook's credentials and progress. They are operational: no event, backup or export holds them."""

from dataclasses import dataclass, field

from msgspec.structs import asdict
from sqlalchemy import BigInteger, Column, Connection, Integer, Text, bindparam, delete, func, insert, select, update

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tables import Key, heads, workspace_table
from passdown.server.features.inbox.projection import notices
from passdown.server.features.webhooks.projection import WEBHOOKS
from passdown_domain.clock import Instant
from passdown_domain.webhooks.progress import Progress

ENDPOINTS = workspace_table(
    "webhook_endpoints",
    Column("id", Key, primary_key=True),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("not_before", BigInteger),
    Column("sender", Text),
    Column("failures", Integer, nullable=False),
    Column("delivered_at", BigInteger),
    Column("error", Text),
    Column("error_at", BigInteger),
    wide=True,
)
_c = ENDPOINTS.c

# These are built once, since on SQLite every write waits while they run.
_ONE = (_c.workspace == bindparam("in_workspace")) & (_c.id == bindparam("webhook_id"))
_FIND = select(_c.url, _c.secret, _c.origin, *_c[Progress.__struct_fields__]).where(_ONE)
_FIND_LOCKED = _FIND.with_for_update()
_STORE = update(ENDPOINTS).where(_ONE)


@dataclass(frozen=True)
class Endpoint:
    """`origin` is where the admin reached the server. Links lead there unless the server has a public URL."""

    url: str = field(repr=False)
    secret: str = field(repr=False)
    origin: str
    progress: Progress


def find_endpoint(view: ReadView, webhook_id: str, *, lock: bool = False) -> Endpoint | None:
    if row := view.execute(_FIND_LOCKED if lock else _FIND, _one(view, webhook_id)).first():
        fields = row._asdict()
        return Endpoint(fields.pop("url"), fields.pop("secret"), fields.pop("origin"), Progress(**fields))
    return None


def add_endpoint(view: ReadView, webhook_id: str, endpoint: Endpoint) -> None:
    row = {"id": webhook_id, "url": endpoint.url, "secret": endpoint.secret, "origin": endpoint.origin}
    view.execute(insert(ENDPOINTS), {"workspace": view.workspace, **row, **asdict(endpoint.progress)})


def remove_endpoint(view: ReadView, webhook_id: str) -> None:
    view.execute(delete(ENDPOINTS).where(_ONE), _one(view, webhook_id))


def store_progress(view: ReadView, webhook_id: str, progress: Progress) -> None:
    view.execute(_STORE, _one(view, webhook_id) | asdict(progress))


def _one(view: ReadView, webhook_id: str) -> dict[str, object]:
    return {"in_workspace": view.workspace, "webhook_id": webhook_id}


def due(connection: Connection, wall: Instant) -> list[tuple[str, str]]:
    """The workspace and id of each webhook that is behind its notices, and at which a turn could start."""
    webhook, notice = WEBHOOKS.table.c, notices.c
    latest = select(func.max(notice.seq)).where(notice.workspace == _c.workspace, notice.recipient == webhook.recipient)
    query = (
        select(_c.workspace, _c.id)
        .join(heads, heads.c.id == _c.workspace)
        .join(WEBHOOKS.table, (webhook.workspace == _c.workspace) & (webhook.key == _c.id))
        .where(_c.not_before <= heads.c.lag + wall, _c.position < latest.scalar_subquery())
    )
    return [(workspace, webhook_id) for workspace, webhook_id in connection.execute(query)]
