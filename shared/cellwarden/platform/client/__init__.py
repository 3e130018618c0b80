"""A typed client of the API."""

from cellwarden.platform.client.experiments import Experiments
from cellwarden.platform.client.models import Models
from cellwarden.platform.client.samples import Samples
from cellwarden.platform.client.screens import Screens


class Client(Samples, Models, Experiments, Screens):
    """Works in one project: the named one, the token's own, or for an owner `default`.

    Raises `InputError` if the API refuses a request, `SetupError` if it refuses the caller, and
    `OutageError` after `patience_s` without an answer. `on_outage` hears of each wait.
    """
