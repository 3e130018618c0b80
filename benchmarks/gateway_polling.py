"""What a folder of 100,000 old files costs the chip scanner's gateway.

python -m benchmarks.gateway_polling
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PIL import Image

from cellwarden.assay import assays
from cellwarden_services.gateways.settings import Watching
from cellwarden_services.gateways.spool import Spool
from cellwarden_services.gateways.watcher import Watcher

FILES = 100_000
LAYOUTS = {
    "in the watched folder": lambda n: f"{n}.jpg",
    "in one subfolder": lambda n: f"scans/{n}.jpg",
    "532 to a subfolder": lambda n: f"{n // 532}/{n}.jpg",
}


def cpu_s(work: Callable[[], object]) -> float:
    start_s = time.process_time()
    work()
    return time.process_time() - start_s


def measure(folder: Path, name_of: Callable[[int], str]) -> str:
    watched, assay = folder / "watched", assays()["counting"]
    for number in range(FILES):
        (path := watched / name_of(number)).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    settings = Watching(watch_folder=watched, skip_existing=True, settle_s=1e-9)
    spool = Spool(folder / "state", assay.name, None, 0)
    Watcher(assay, assay.options(), settings, spool).poll()

    watcher = Watcher(assay, assay.options(), settings, spool)
    start_s = cpu_s(watcher.poll)
    idle_s = statistics.mean(cpu_s(watcher.poll) for _ in range(400))
    pixels = np.random.default_rng(0).integers(10, 60, (512, 512), np.uint8)
    Image.fromarray(pixels).save(watched / name_of(FILES))
    taking_s = 0.0
    while not spool.journal.outbox():
        taking_s += cpu_s(watcher.poll)
    return f"{start_s:.1f} s | {1000 * idle_s:.0f} ms | {taking_s:.2f} s"


if __name__ == "__main__":
    print("| 100,000 files | a restart | an idle poll | taking a new image |\n|---|---|---|---|")
    for layout, naming in LAYOUTS.items():
        with TemporaryDirectory() as scratch:
            print(f"| {layout} | {measure(Path(scratch), naming)} |", flush=True)
    print(f"Memory at the end: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
