"""Simulated cell pellets, measured with the paper's protocol.

Peaks are bivariate skew-normal densities (Azzalini) in log time, summed on a fine grid. The fit
describes a peak in another way and shares no code with this module, so it gains nothing from
knowing how the data were made.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from cellwarden.arrays import Floats, Numbers
from cellwarden.relaxometry.measurement import Measurement
from cellwarden.relaxometry.options import Simulation

TI_S = np.geomspace(0.005, 15, 32)
ECHO_TIMES_S = np.arange(1, 5001, dtype=np.float64) * 0.003
_STANDARD_GRID = np.linspace(-4.5, 4.5, 61)


@dataclass(frozen=True)
class TruePeak:
    """A population of spins; `t1_s` and `t2_s` are exactly its geometric means."""

    name: str
    t1_s: float
    t2_s: float
    fraction: float
    log_widths: tuple[float, float] = (0.2, 0.2)
    """The standard deviations of ln T1 and ln T2."""
    slants: tuple[float, float] = (0.0, 0.0)
    """The skew-normal's shape: 0 is symmetric, and ±6 nearly half a Gaussian."""
    correlation: float = 0.0

    def decay(self, ti_s: Floats, echo_times_s: Floats, inversion_factor: float) -> Floats:
        """The noiseless signal, inversion times × echoes."""
        x, y, rho = _STANDARD_GRID[:, None], _STANDARD_GRID[None, :], self.correlation
        density = np.exp(-(x**2 - 2 * rho * x * y + y**2) / (2 * (1 - rho**2)))
        density *= ndtr(self.slants[0] * x + self.slants[1] * y)
        density /= density.sum()
        t1_s = self.t1_s * np.exp(self.log_widths[0] * _standardised(density.sum(axis=1)))
        t2_s = self.t2_s * np.exp(self.log_widths[1] * _standardised(density.sum(axis=0)))
        recovery = 1 - inversion_factor * np.exp(-ti_s[:, None] / t1_s)
        signal: Floats = self.fraction * recovery @ density @ np.exp(-echo_times_s / t2_s[:, None])
        return signal


@dataclass(frozen=True)
class Simulated:
    """A raw measurement and its ground truth."""

    signal: Numbers
    """Complex: inversion times × echoes, × samples in an echo if there are several."""
    ti_s: Floats
    echo_times_s: Floats
    peaks: tuple[TruePeak, ...]
    inversion_factor: float
    snr: float

    def measurement(self) -> Measurement:
        return replace(Measurement.of(self.signal, self.ti_s, self.echo_times_s), simulated=True)

    def save(self, path: Path) -> Path:
        """Write the `.npz` at `path`, and return the path of the ground truth beside it."""
        np.savez(
            path,
            signal=self.signal,
            ti_s=self.ti_s,
            echo_times_s=self.echo_times_s,
            cellwarden_simulated=1,
        )
        truth = {
            "format_version": 1,
            "inversion_factor": self.inversion_factor,
            "snr": self.snr,
            "peaks": [asdict(peak) for peak in self.peaks],
        }
        truth_path = path.with_suffix(".truth.json")
        truth_path.write_text(json.dumps(truth, indent=2) + "\n", encoding="utf-8")
        return truth_path


def simulate(settings: Simulation | None = None, index: int = 0) -> Simulated:
    """Draw pellet number `index` of the settings' seed, and measure it."""
    settings = settings or Simulation()
    rng = np.random.default_rng([settings.seed, index])
    peaks = draw_pellet(rng, settings.cell_peaks)
    return measure(peaks, rng, snr=settings.snr, samples_per_echo=settings.samples_per_echo)


def draw_pellet(rng: np.random.Generator, cell_peaks: int = 1) -> tuple[TruePeak, ...]:
    """Cell peaks inside the paper's cell window, then the medium.

    No T1 or T2 values are published for the paper's cells: the ranges are plausible, no more.
    """
    water, lipid = rng.uniform(0.25, 0.6), rng.uniform(0.08, 0.25)
    cells = [
        _draw_peak(rng, "cell", (0.8, 2.0), (0.05, 0.25), (0.1, 0.35), water),
        _draw_peak(rng, "cell", (0.18, 0.32), (0.06, 0.15), (0.1, 0.3), lipid),
    ][:cell_peaks]
    rest = 1 - sum(peak.fraction for peak in cells)
    return (*cells, _draw_peak(rng, "medium", (2.4, 3.6), (0.9, 2.0), (0.05, 0.2), rest))


def measure(
    peaks: Sequence[TruePeak],
    rng: np.random.Generator,
    *,
    snr: float,
    samples_per_echo: int = 1,
    ti_s: Floats = TI_S,
    echo_times_s: Floats = ECHO_TIMES_S,
) -> Simulated:
    """Measure the peaks with a random receiver phase, an imperfect inversion and white noise."""
    inversion_factor = rng.uniform(1.75, 1.98)
    clean = np.sum([peak.decay(ti_s, echo_times_s, inversion_factor) for peak in peaks], axis=0)
    echoes = (clean * np.exp(2j * np.pi * rng.random())).astype(np.complex64)
    envelope = np.exp(-0.2 * np.linspace(-1, 1, samples_per_echo, dtype=np.float32) ** 2)
    pairs = rng.standard_normal((*clean.shape, 2 * samples_per_echo), dtype=np.float32)
    pairs *= np.abs(clean).max() / snr * np.sqrt(samples_per_echo)
    signal = pairs.view(np.complex64)
    for train, amplitudes in zip(signal, echoes, strict=True):
        train += amplitudes[:, None] * (envelope / envelope.mean())
    raw = signal if samples_per_echo > 1 else signal[:, :, 0]
    return Simulated(raw, ti_s, echo_times_s, tuple(peaks), inversion_factor, snr)


def _draw_peak(
    rng: np.random.Generator,
    name: str,
    t1_s: tuple[float, float],
    t2_s: tuple[float, float],
    widths: tuple[float, float],
    fraction: float,
) -> TruePeak:
    return TruePeak(
        name,
        t1_s=float(np.exp(rng.uniform(*np.log(t1_s)))),
        t2_s=float(np.exp(rng.uniform(*np.log(t2_s)))),
        fraction=fraction,
        log_widths=(rng.uniform(*widths), rng.uniform(*widths)),
        slants=(rng.uniform(-6, 6), rng.uniform(-6, 6)),
        correlation=rng.uniform(0, 0.7),
    )


def _standardised(weights: Floats) -> Floats:
    """The grid, moved and scaled to mean 0 and variance 1 under the weights."""
    centred = _STANDARD_GRID - weights @ _STANDARD_GRID
    scaled: Floats = centred / np.sqrt(weights @ centred**2)
    return scaled
