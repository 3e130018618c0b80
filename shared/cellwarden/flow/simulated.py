"""Writes simulated runs, and cohorts of them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from cellwarden.errors import InputError
from cellwarden.flow import simulator
from cellwarden.flow.card import REFERENCE
from cellwarden.flow.options import Simulation
from cellwarden.flow.simulator import CELLS, FOREIGN
from cellwarden.learning import composition
from cellwarden.tables import write_csv

_FIRST_DAY = datetime(2025, 1, 6, 9)
_CONTROLS = {"live": (0.9, 0.06, 0.04), "dead": (0.05, 0.9, 0.05), "apoptotic": (0.35, 0.15, 0.5)}
"""The shares of `CELLS` in each: no treatment reaches every cell."""
_SIZES = {"demo": (2, 1000, 12, 1000), "study": (5, 3000, 20, 2000)}
"""The runs of each class and their particles; the references and theirs."""
COHORTS = (*_SIZES, "mixtures")


def write_simulated(folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
    cells = _typed(settings.mix, CELLS) if settings.mix else None
    if cells is not None:
        others = [name for name in CELLS if name not in cells]
        rest = max(1 - sum(cells.values()), 0)
        cells |= {name: rest / len(others) for name in others}
        if not any(cells.values()):
            raise InputError("the mix has no cells; for a run with none, give --debris-percent 100")
    path = folder / f"simulated-{settings.seed}-{index + 1:03}"
    return path, _write(path, (0, index), settings, settings.particles, cells)


def write_cohort(name: str, folder: Path, settings: Simulation) -> Iterator[tuple[Path, Path]]:
    """With a sheet of each run's true composition, as flow cytometry would give it."""
    rows = []
    for index, (run, label, particles, cells) in enumerate(_planned(name, settings)):
        key = (1 + COHORTS.index(name), index)
        truth = _write(folder / run, key, settings, particles, cells)
        counts = json.loads(truth.read_bytes())["counts"]
        total = max(sum(counts.get(kind, 0) for kind in CELLS), 1)
        shares = {kind: f"{counts.get(kind, 0) / total:.1%}" for kind in CELLS if cells}
        group = f"flask {run.rpartition('-')[2]}"
        rows.append({"file": run} | ({"label": label, "group": group} if label else {}) | shares)
        yield folder / run, truth
    write_csv(folder / ("labels.csv" if name in _SIZES else "cytometry.csv"), rows)


def _planned(
    name: str, settings: Simulation
) -> Iterator[tuple[str, str | None, int, dict[str, float] | None]]:
    if name not in _SIZES:
        for percent in range(0, 101, 10):
            live = percent / 100
            cells = {"live": live, "dead": 0.7 * (1 - live), "apoptotic": 0.3 * (1 - live)}
            yield f"live-{percent}", None, settings.particles, cells
        return
    runs, particles, references, in_a_reference = _SIZES[name]
    for label, shares in _CONTROLS.items():
        for number in range(1, runs + 1):
            yield f"{label}-{number}", label, particles, dict(zip(CELLS, shares, strict=True))
    for number in range(1, references + 1):
        yield f"{REFERENCE}-{number}", REFERENCE, in_a_reference, None


def _typed(text: str, kinds: Sequence[str]) -> dict[str, float]:
    typed = composition.parse(text)
    if len(known := composition.among(typed, kinds)) < len(typed):
        raise InputError(f"in {text!r}, each kind must be one of {', '.join(kinds)}")
    return known


def _write(
    path: Path,
    key: tuple[int, int],
    settings: Simulation,
    particles: int,
    cells: Mapping[str, float] | None,
) -> Path:
    rng = np.random.default_rng([settings.seed, *key])
    mix, conditions = simulator.usual_mix(rng), simulator.usual_conditions(rng)
    if cells:
        whole = sum(mix[name] for name in CELLS) / sum(cells.values())
        mix |= {name: whole * share for name, share in cells.items()}
    if settings.debris_percent is not None:
        del mix["debris"]
        mix = _added(mix, {"debris": settings.debris_percent / 100})
    if settings.foreign:
        mix = _added(mix, _typed(settings.foreign, FOREIGN))
    started = _FIRST_DAY + timedelta(days=key[1] + (0 if key[0] else 30))
    per_ml = round(rng.lognormal(np.log(1e6), 0.1), -3)
    return simulator.write_run(
        path, mix, particles, rng, conditions, per_ml=per_ml, started=started
    )


def _added(mix: Mapping[str, float], more: Mapping[str, float]) -> dict[str, float]:
    rest = max(1 - sum(more.values()), 0) / sum(mix.values())
    return {name: rest * share for name, share in mix.items()} | dict(more)
