"""Evidence: apparatus, observations and tasks."""

from passdown.client.api.observations import Observations
from passdown.client.api.tasks import Tasks


class Evidence(Observations, Tasks):
    pass
