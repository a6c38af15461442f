"""The projections of evidence."""

from passdown.server.eventstore.unit_of_work import Projection
from passdown.server.features.evidence import _observations as observations
from passdown.server.features.evidence import citation_index as citations
from passdown.server.features.evidence import projection as apparatus
from passdown.server.features.tasks import projection as tasks

projection = Projection()
# Citations come first, because they read an apparatus's version before a change replaces it.
for part in (citations, apparatus, observations, tasks):
    projection.handlers += part.projection.handlers
