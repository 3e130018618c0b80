"""A service in a process of its own, whose behaviour each measurement's id dictates."""

import os
import signal
import sys

from cellwarden.platform.settings import Settings
from cellwarden.platform.worker import Worker


def handle(event):
    if event.measurement_id == "poison":
        os.kill(os.getpid(), signal.SIGKILL)
    if event.measurement_id == "interrupted":
        os.kill(os.getpid(), signal.SIGTERM)
    return event.failure("answered", bad_input=True)


if __name__ == "__main__":
    Worker("fitter", handle, Settings.model_validate_json(sys.stdin.read()), {}).serve()
