"""Installs programs from conda-forge into a cache that all of a user's homes share."""

import asyncio
import fcntl
import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from cellwarden.platform.errors import SetupError


def install(specs: Sequence[str]) -> Path:
    """The prefix that holds these packages. Only the first call needs the network."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    cache = caches.resolve() / "cellwarden"
    # A folder on a network may be shared by machines of different kinds.
    key = hashlib.sha256(" ".join([sys.platform, platform.machine(), *specs]).encode())
    prefix = cache / f"programs-{key.hexdigest()[:12]}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Installing {', '.join(specs)} in {cache}, once.", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            _download(specs, prefix, cache)
            complete.touch()
    return prefix


def _download(specs: Sequence[str], prefix: Path, cache: Path) -> None:
    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    async def solve_and_link() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty()
        )

    try:
        asyncio.run(solve_and_link())
    except (GatewayError, InstallerError, SolverError) as error:
        cause = " ".join(str(error).split())
        raise SetupError(f"The install from conda-forge failed: {cause}") from error
