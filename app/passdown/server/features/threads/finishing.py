"""What the rules on finishing a thread need to be given."""

from collections.abc import Sequence

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.evidence.projection import OBSERVATIONS
from passdown.server.features.threads.places import waits_of
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.topics.projection import done_requires
from passdown.server.runtime.visibility import WITHDRAWALS
from passdown_domain.conversation.requirements import require_for_report
from passdown_domain.evidence.observations import Observation
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.state import Lease
from passdown_domain.planning.readiness import require_finishable


def require_threads_finishable(view: ReadView, resources: Sequence[str]) -> None:
    """Refuse to finish threads over unfinished work. Those among `resources` are done together."""
    together = threads_of(resources)
    for thread in view.get_many(THREADS, together):
        require_finishable(thread, [wait for wait in waits_of(view, thread) if wait.id not in together])


def require_reportable_as_done(view: ReadView, lease: Lease, cites: Sequence[str]) -> None:
    """A superseded thread stays so, whatever is reported on it, and so nothing is required of it."""
    require_threads_finishable(view, lease.resources)
    for thread in view.get_many(THREADS, threads_of(lease.resources)):
        if not thread.superseded_by:
            require_for_report(thread, done_requires(view, thread.topic), lease, cited_in_view(view, cites))


def cited_in_view(view: ReadView, cites: Sequence[str]) -> list[Observation]:
    """What is withdrawn shows nothing."""
    cited = view.get_many(OBSERVATIONS, cites)
    withdrawn = {each.seq for each in view.get_many(WITHDRAWALS, (str(each.seq) for each in cited))}
    return [each for each in cited if each.seq not in withdrawn]
