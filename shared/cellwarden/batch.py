"""Runs an assay on many measurements, on every core."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cellwarden import report
from cellwarden.assay import Analysis, Assay, Refusal, Source, Strict
from cellwarden.errors import InputError
from cellwarden.learning import applying
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model
from cellwarden.report.folder import MOST_CLICKABLE
from cellwarden.threads import cores


@dataclass(frozen=True)
class Done:
    entry: report.Entry
    npz: bytes | None

    def analysis(self) -> Analysis[Any]:
        """Only if the arrays were kept."""
        assert self.npz is not None
        return Analysis.from_npz(self.entry.result, self.npz)


Outcome = Done | Refusal


@contextmanager
def run(
    assay: Assay[Any, Any],
    found: Sequence[Source | Refusal],
    options: Strict,
    out: Path | None = None,
    jobs: int | None = None,
    *,
    keep_arrays: bool = False,
    model: Model | None = None,
    allow_simulated: bool = False,
    progress: Progress | None = None,
) -> Iterator[Iterator[Outcome]]:
    """The outcomes in order, as they become ready. With `out`, each also gets a folder there.

    `progress` is told how far each analysis has got, if they run in this process.
    """
    sources = [item for item in found if isinstance(item, Source)]
    folders = [out and out / name for name in report.folder_names(sources)]
    if out:
        report.check_outputs(out, sources)
    jobs = min(jobs or cores(), len(sources))
    analyse = partial(
        applying.analyse,
        assay,
        options=options,
        model=model,
        allow_simulated=allow_simulated,
        progress=None if jobs > 1 else progress,
    )
    work = partial(_analyse, assay, analyse, keep_arrays, len(sources) <= MOST_CLICKABLE)
    # Ctrl-C is left to the parent, which cancels what has not started.
    # A fork imports nothing again, so it starts at once and a script needs no `__main__` guard.
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(max(jobs, 1), fork, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        outcomes = (pool.map if jobs > 1 else map)(work, sources, folders)
        yield (next(outcomes) if isinstance(item, Source) else item for item in found)
    finally:
        pool.shutdown(cancel_futures=True)


def _analyse(
    assay: Assay[Any, Any],
    analyse: Callable[[Source], Analysis[Any]],
    keep_arrays: bool,
    clickable: bool,
    source: Source,
    out: Path | None,
) -> Outcome:
    try:
        analysis = analyse(source)
    except InputError as error:
        return Refusal(str(source), str(error))
    except Exception as error:  # noqa: BLE001 - one measurement must not cost the others theirs
        return Refusal(str(source), f"a fault in Cellwarden stopped the analysis ({error!r})")
    entry = report.Entry(source, analysis.result)
    if out:
        try:
            entry = report.write_one(out, assay, source, analysis, clickable=clickable)
        except InputError as error:
            return Refusal(str(source), str(error))
    return Done(entry, analysis.npz() if keep_arrays else None)
