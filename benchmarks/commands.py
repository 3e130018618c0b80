"""Runs `cellwarden` as a user would, and measures it."""

import json
import subprocess
import sys
import time
from pathlib import Path

CELLWARDEN = Path(sys.executable).with_name("cellwarden")


def command(*arguments):
    """The last JSON line, the seconds, and the peak memory in MB."""
    start = time.perf_counter()
    # The kernel counts the memory of a child's parent at the fork, so a small process does that.
    measured = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    run = [sys.executable, "-c", measured, CELLWARDEN, *map(str, arguments), "--json"]
    *_, line, kilobytes = subprocess.check_output(run, text=True).splitlines()
    return json.loads(line), time.perf_counter() - start, int(kilobytes) / 1024
