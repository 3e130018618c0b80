"""The process that `install` runs, with a prefix and the packages to put in it."""

import asyncio
import fcntl
import os
import shutil
import signal
import sys
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError

from cellwarden_services.cli.local.install import COMPLETE


async def _download(prefix: Path, specs: list[str]) -> None:
    downloads = prefix.with_name("downloads")
    shutil.rmtree(prefix, ignore_errors=True)
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )
    (prefix / COMPLETE).touch()
    shutil.rmtree(downloads, ignore_errors=True)


def _main(prefix: Path, specs: list[str]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_name("lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / COMPLETE).exists():
                print(f"Installing {', '.join(specs)} in {prefix.parent}, once.", file=sys.stderr)
                asyncio.run(_download(prefix, specs))
    except (GatewayError, InstallerError, SolverError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads can still call into an interpreter that is shutting down.
    os._exit(_main(Path(sys.argv[1]), sys.argv[2:]))
