"""Reads users' files in a process of its own, so that none can exhaust or crash the API."""

import multiprocessing
import resource
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from threading import Semaphore

from cellwarden.assay import Analysis, Refusal, Source, assays
from cellwarden.errors import InputError
from cellwarden.tables import SheetRow, read_sheet, write_csv

MAX_MEMORY_BYTES = 2 << 30
MAX_CPU_S = 200
MAX_SHEET_ROWS = 20_000
_RUNNING = Semaphore(2)


def run[**P, T](function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """The new process imports the function's module, which is why those below lie here."""
    with _RUNNING, ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _limit) as process:
        try:
            return process.submit(function, *arguments, **keywords).result()
        except (BrokenProcessPool, MemoryError) as error:
            raise InputError(
                f"this could not be read within {MAX_CPU_S} s and {MAX_MEMORY_BYTES >> 30} GiB "
                "of memory; send less at a time"
            ) from error


def find(assay: str, folder: Path, options: Mapping[str, object]) -> list[Source | Refusal]:
    declared = assays()[assay]
    return list(declared.find(folder, declared.options.model_validate(options)))


def export(assay: str, values: Mapping[str, object], npz: bytes, folder: Path) -> None:
    declared = assays()[assay]
    analysis = Analysis.from_npz(declared.result.model_validate(values), npz)
    write_csv(folder / "results.csv", declared.records(analysis.result))
    declared.export(analysis, folder)


def sheet_rows(path: Path, key_columns: Collection[str]) -> list[SheetRow]:
    rows = read_sheet(path, key_columns)
    if len(rows) > MAX_SHEET_ROWS:
        raise InputError(f"a sheet may have at most {MAX_SHEET_ROWS:,} rows")
    return rows


def _limit() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_S, MAX_CPU_S))
