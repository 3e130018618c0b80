"""The real trainer, whose trainings last until a file appears."""

import sys
import time
from pathlib import Path

from cellwarden import learning
from cellwarden_services.trainer import service

train = learning.train


def slowly(*arguments, progress, logs):
    while not Path(sys.argv[1]).exists():
        progress(0.25, "Waiting for the file")
        time.sleep(0.02)
    (logs / "run").mkdir()
    (logs / "run" / "events").write_text("loss")
    return train(*arguments, progress=progress, logs=logs)


if __name__ == "__main__":
    learning.train = slowly
    service.serve()
