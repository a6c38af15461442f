"""Why an agent must not edit some files."""

from collections.abc import Iterator

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.rivals import valid_on_any
from passdown.server.hook.messages import Edit
from passdown.wire.briefing import PLAIN, UNTRUSTED
from passdown_domain.clock import SECOND, to_datetime
from passdown_domain.leases.files import resource_around, under_others
from passdown_domain.leases.repositories import valid_scope
from passdown_domain.leases.rules import how_to_reach
from passdown_domain.leases.state import Lease
from passdown_domain.text import one_line, quoted, span

_LEASES_SHOWN, _FILES_SHOWN, _NAME_WIDTH = 3, 3, 120
_WHAT_TO_DO = (
    "Leave those files as they are, in the shell too. You can work on others, wait your turn with "
    "`passdown claim path:FILE --wait 10m`, or ask the holder to release them."
)


def denial(view: ReadView, name: str, edit: Edit) -> str | None:
    scope = valid_scope(next(iter(edit.repository_names), None), " ".join(edit.repository_names[1:]))
    leases = {lease.id: lease for lease in valid_on_any(view, set(map(resource_around, edit.paths)), scope)}
    ours = {lease.id for lease in leases.values() if lease.holder in (name, *edit.also_as)}
    held = under_others({lease.id: lease.resources for lease in leases.values()}, ours, edit.paths)
    if not held:
        return None
    lines = ["Passdown denied this edit, because another participant holds a lease on what it would change."]
    for lease_id, files in list(held.items())[:_LEASES_SHOWN]:
        lines += _described(view, leases[lease_id], sorted(files))
    if len(held) > _LEASES_SHOWN:
        lines.append(f"{len(held) - _LEASES_SHOWN} more leases are in the way.")
    return "\n".join([*lines, f"{_WHAT_TO_DO} {how_to_reach(leases[next(iter(held))])}", UNTRUSTED])


def _described(view: ReadView, lease: Lease, files: list[str]) -> Iterator[str]:
    until, left = to_datetime(lease.expiry(view.now)), (lease.deadline - view.now.steady) / SECOND
    yield f"{lease.holder} holds {lease.id} until {PLAIN.time(until)}, {span(left)} from now. It covers:"
    yield from (quoted(one_line(file, _NAME_WIDTH)) for file in files[:_FILES_SHOWN])
    if len(files) > _FILES_SHOWN:
        yield f"and {len(files) - _FILES_SHOWN} more of these files."
