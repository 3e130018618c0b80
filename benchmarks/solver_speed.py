"""`invert` and the whole fit against flintpy-nmr, side by side on one core.

Every timing is the first call in a new process, so nothing is cached. Imports are not timed.
"""

import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from cellwarden.relaxometry import Simulation, fit, invert, read, simulate
from cellwarden.relaxometry.options import ReadOptions

CEMENT = Path(__file__).resolve().parents[2] / "shared/data/mr/upen-cement"
ALPHA, INVERSION_FACTOR, REPEATS = 1.0, 2.0, 5
CELLS = Simulation(seed=2027, snr=60)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def ours(signal, ti_s, echo_times_s, t1_s, t2_s):
    start = time.perf_counter()
    spectrum = invert(
        signal,
        ti_s,
        echo_times_s,
        t1_s=t1_s,
        t2_s=t2_s,
        alpha=ALPHA,
        inversion_factor=INVERSION_FACTOR,
    )
    return time.perf_counter() - start, spectrum.amplitude


def peer(signal, ti_s, echo_times_s, t1_s, t2_s):
    from flintpy.flintpy import Flint, FlintSignal

    start = time.perf_counter()
    data = FlintSignal.load_from_data(signal, ti_s, echo_times_s)
    solver = Flint(data, (t1_s.size, t2_s.size), "T1IRT2", ALPHA, t1_s[[0, -1]], t2_s[[0, -1]])
    solver.solve_flint()
    elapsed = time.perf_counter() - start
    np.testing.assert_allclose(solver.t2axis, t2_s)
    return elapsed, solver.ss


def objective(amplitude, signal, ti_s, echo_times_s, t1_s, t2_s):
    """On every echo, with the exact kernels."""
    first = 1 - INVERSION_FACTOR * np.exp(-ti_s[:, None] / t1_s)
    model = first @ amplitude @ np.exp(-echo_times_s / t2_s[:, None])
    return np.sum((model - signal) ** 2) + ALPHA * np.sum(amplitude**2)


def compare(name, signal, ti_s, echo_times_s, size):
    grids = (np.geomspace(times[0], 3 * times[-1], size) for times in (ti_s, echo_times_s))
    problem = (signal, ti_s, echo_times_s, *grids)
    runs = [in_new_process(ours, *problem) for _ in range(REPEATS)]
    our_s = statistics.median(elapsed for elapsed, _ in runs)
    peer_s, peer_map = in_new_process(peer, *problem)
    ratio = objective(runs[0][1], *problem) / objective(peer_map, *problem)
    print(
        f"| {name} | {size}×{size} | {our_s * 1e3:.1f} ms | {peer_s:.1f} s "
        f"| {peer_s / our_s:.0f}× | {ratio:.7f} |",
        flush=True,
    )
    return peer_s


def whole_fit(path):
    start = time.perf_counter()
    fit(read(path))
    elapsed = time.perf_counter() - start
    # getrusage would report the parent's peak, which a child inherits.
    peak_kb = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return elapsed, int(peak_kb) * 1024 / 1e6


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| data | grid | invert | flintpy | speed-up | objective, ours over flintpy's |")
    print("|---|---|---|---|---|---|")
    if CEMENT.is_dir():
        cement = read(CEMENT, ReadOptions(time_unit="ms"))
        for size in (300, 100):
            compare("cement, real", cement.signal, cement.ti_s, cement.echo_times_s, size)
    else:
        print(f"| cement: skipped, there is no {CEMENT} |")

    cells = simulate(CELLS)
    echoes = cells.signal.mean(axis=2, dtype=np.complex128)
    real = (echoes * np.exp(-1j * np.angle(echoes[-1, :200].sum()))).real
    peer_s = compare("cells, simulated", real, cells.ti_s, cells.echo_times_s, 300)
    compare("cells, simulated", real, cells.ti_s, cells.echo_times_s, 100)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cells.npz")
        cells.save(path)
        fit_s, peak_mb = np.median(
            [in_new_process(whole_fit, path) for _ in range(REPEATS)], axis=0
        )
        print(
            f"\nReading and fitting the raw {path.stat().st_size / 1e6:.0f} MB file: "
            f"{fit_s * 1e3:.0f} ms, 1/{peer_s / fit_s:.0f} of flintpy's solve; "
            f"the process peaks at {peak_mb:.0f} MB."
        )


if __name__ == "__main__":
    main()
