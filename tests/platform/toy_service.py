"""A service in a process of its own, whose behaviour each measurement's id dictates."""

import os
import signal
import sys

from cellwarden.platform.settings import Settings
from cellwarden.platform.worker import Batched, Worker


def handle(event):
    if event.subject_id == "poison":
        os.kill(os.getpid(), signal.SIGKILL)
    if event.subject_id == "interrupted":
        os.kill(os.getpid(), signal.SIGTERM)
    return event.failure("answered", bad_input=True)


if __name__ == "__main__":
    handler = Batched(lambda events: [handle(event) for event in events], int(sys.argv[1]))
    Worker("fitter", handler, Settings.model_validate_json(sys.stdin.read()), {}).serve()
