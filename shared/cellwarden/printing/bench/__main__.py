"""Serves the bench of a simulated printer's folder until it is stopped."""

import signal
import sys
from pathlib import Path

from cellwarden.printing.bench.serving import Bench

ENDINGS = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)
with Bench(Path(sys.argv[1])):
    print("ready", flush=True)
    signal.sigwait(ENDINGS)
