"""Shares an image's blocks among the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from cellwarden.threads import cores, one_blas_thread

_MOST_THREADS = 6
"""Each holds about 80 MB."""


def mapped[BlockT, DoneT](
    work: Callable[[BlockT], DoneT], blocks: Sequence[BlockT]
) -> Iterator[DoneT]:
    """In order. A caller that stops early waits only for the blocks in hand."""
    pool = ThreadPoolExecutor(min(cores(), _MOST_THREADS))
    try:
        with one_blas_thread():
            yield from pool.map(work, blocks)
    finally:
        pool.shutdown(cancel_futures=True)
