"""Takes a run through the size filter and the network, while its next particles are being read."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from cellwarden.arrays import Numbers
from cellwarden.flow import sizes
from cellwarden.flow.fingerprint.placing import Fingerprinter, Placed
from cellwarden.flow.options import Range
from cellwarden.flow.readers import Batch, Run
from cellwarden.threads import cores

_MOST_THREADS = 4
"""One reader cannot feed more."""


class Step(NamedTuple):
    batch: Batch
    is_cell: Numbers
    placed: Placed | None
    """Of the cells alone."""


def stream(run: Run, cells_um: Range | None, network: Fingerprinter | None) -> Iterator[Step]:
    """In order, with a few batches in memory at most."""

    def work(batch: Batch) -> Step:
        is_cell = sizes.kinds(batch.diameters_um, cells_um) == sizes.CELL
        return Step(batch, is_cell, network.place(batch[is_cell]) if network else None)

    threads = min(cores(), _MOST_THREADS)
    if threads == 1 or network is None:
        yield from map(work, run.batches())
        return
    waiting: deque[Future[Step]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in run.batches():
            waiting.append(pool.submit(work, batch))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
