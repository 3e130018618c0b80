"""Installs programs from conda-forge into a cache that all of a user's homes share."""

import hashlib
import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cellwarden.platform.errors import SetupError

COMPLETE = ".complete"
"""Written into a prefix last of all. One without it is never used."""


def install(specs: Sequence[str]) -> Path:
    """The prefix that holds these packages. Only the first call needs the network."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    cache = caches.resolve() / "cellwarden"
    # A folder on a network may be shared by machines of different kinds.
    key = hashlib.sha256(" ".join([sys.platform, platform.machine(), *specs]).encode())
    prefix = cache / f"programs-{key.hexdigest()[:12]}"
    if not (prefix / COMPLETE).exists():
        # rattler's threads cannot be interrupted, but a process can.
        module = f"{__package__}.download"
        command = [sys.executable, "-P", "-m", module, str(prefix), *specs]
        if subprocess.run(command, stdin=subprocess.DEVNULL).returncode != 0:
            raise SetupError("The first start needs conda-forge, and the install from it failed.")
    return prefix
