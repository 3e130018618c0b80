"""From pixels to counts against StarDist, in turns on every core; then the command itself."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.cell_images import real
from benchmarks.commands import command
from cellwarden import images
from cellwarden.counting import Counter, simulator

REPEATS = 3


def mosaic(spots, side):
    """Pixels and labels of side × side spots."""
    rows = [spots[row * side : (row + 1) * side] for row in range(side)]
    cells = [
        spot.cells.moved(column * simulator.SPOT_PX, row * simulator.SPOT_PX)
        for row, some in enumerate(rows)
        for column, spot in enumerate(some)
    ]
    pixels = np.block([[spot.pixels for spot in some] for some in rows])
    return pixels, cells[0].joined(cells).labels(pixels.shape)


def against_stardist(python, folder):
    spots = {n: [simulator.benchmark_spot(n, index) for index in range(16)] for n in (30, 150)}
    sets = {f"spots of {n} cells": [mosaic([spot], 1) for spot in spots[n]] for n in spots}
    sets["2048 × 2048, 2,400 cells"] = [mosaic(spots[150], 4)]
    sets["dsb2018 test"] = [pair for _, *pair in real("dsb2018", split="test")]
    counter, stored = Counter(), folder / "image.npz"
    script = Path(__file__).with_name("stardist_peer.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([python, script], text=True, **pipes) as peer:

        def both(pixels):
            print(stored, file=peer.stdin, flush=True)
            network_s, after_s = map(float, peer.stdout.readline().split())
            start = time.perf_counter()
            counter.count(pixels)
            return time.perf_counter() - start, network_s, after_s

        for title, pairs in sets.items():
            times = []
            for pixels, labels in pairs:
                np.savez(stored, pixels=pixels, labels=labels)
                # The first call compiles StarDist's network for this size, and is left out.
                times.append(np.median([both(pixels) for _ in range(1 + REPEATS)][1:], axis=0))
            ours, network, after = 1e3 * np.mean(times, axis=0)
            print(
                f"{title:26} {ours:6.1f} ms   StarDist {network:5.0f} + {after:4.0f} ms   "
                f"{(network + after) / ours:4.1f}× ({network / ours:.1f}× its network alone)",
                flush=True,
            )


def through_the_command(folder):
    spot = simulator.benchmark_spot(90, 0).pixels
    images.write_simulated(folder / "spot.png", spot, um_per_px=simulator.UM_PER_PX)
    elapsed = statistics.median(command("count", folder / "spot.png")[1] for _ in range(5))
    print(f"\ncellwarden count, one spot: {elapsed:.2f} s")
    chip, *_ = command("simulate", "counting", "--chip", "14x38", "--count", "1", "--out", folder)
    for more in ((), ("--out", folder / "report")):
        result, elapsed, peak = command("count", chip["source"], "--chip", "14x38", *more)
        print(
            f"cellwarden count, {len(result['spots'])} spots{' with --out' * bool(more)}: "
            f"{result['count']:,} cells in {elapsed:.1f} s and {peak:.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with StarDist and TensorFlow")
    with tempfile.TemporaryDirectory() as scratch:
        against_stardist(parser.parse_args().python, Path(scratch))
        through_the_command(Path(scratch))
