"""Simulated pictures and whole lids as files, with their ground truth beside them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cellwarden import images
from cellwarden.screens.design import Combination, Control, Design, Drug
from cellwarden.screens.lid import DropRecord, LidRecord
from cellwarden.screens.plan import Solution
from cellwarden.screens.planning import make_plan
from cellwarden.spheroids import simulator
from cellwarden.spheroids.options import Simulation

_VIABILITIES_PERCENT = (90, 50, 20)
_HEALTHY, _KILLED, _HILL = 0.9, 0.1, 1.5
_WEAKER = 5
"""Drug B's EC50 over drug A's."""
_MISHAPS = {"none": 0.94, "missing": 0.02, "empty": 0.01, "double": 0.015, "blurred": 0.015}


def write_simulated(folder: Path, index: int, settings: Simulation) -> tuple[Path, Path]:
    rng = np.random.default_rng([settings.seed, index])
    conditions = simulator.usual_conditions(rng, settings.line, bright=settings.bright)
    stem = f"{settings.lid or 'spheroid'}-{settings.seed}-{index + 1:03}"
    if settings.lid:
        path, truth = folder / stem, _write_lid(folder / stem, settings, conditions, rng)
    else:
        path, percent = folder / f"{stem}.png", settings.viability_percent
        percent = _VIABILITIES_PERCENT[index % 3] if percent is None else percent
        truth = _write_drop(path, percent / 100, conditions, rng)
    beside = folder / f"{stem}.truth.json"
    beside.write_text(json.dumps({"format_version": 1, **truth}), encoding="utf-8")
    return path, beside


def _write_drop(
    path: Path,
    viability: float,
    conditions: simulator.Conditions,
    rng: np.random.Generator,
    mishap: str = "none",
) -> dict[str, Any]:
    count = {"empty": 0, "double": 2}.get(mishap, 1)
    defocus_px = rng.uniform(3.5, 7) if mishap == "blurred" else 0
    drop = simulator.draw_drop(viability, conditions, rng, spheroids=count, defocus_px=defocus_px)
    images.write_simulated(path, drop.pixels, um_per_px=conditions.um_per_px)
    areas_px = sorted(np.bincount(drop.labels.ravel())[1:].tolist(), reverse=True)
    spheroids = [{"area_px": area_px} for area_px in areas_px]
    return {"viability_percent": 100 * viability, "spheroids": spheroids}


def _design(settings: Simulation, ec50s: Mapping[str, float], seed: int) -> Design:
    """Each series brackets its EC50, which is none of its doses."""
    is_matrix = settings.lid == "synergy"
    steps, dilution, reach = (5, 3, 12) if is_matrix else (8, 2.5, 20)
    drugs = tuple(
        Drug(name=name, top=float(f"{reach * ec50:.2g}"), dilution=dilution, steps=steps)
        for name, ec50 in ec50s.items()
    )
    first, second = (tuple(d.top / dilution**n for n in (2, 3, 4)) for d in drugs if d.top)
    pair = Combination(first="drug A", second="drug B", first_doses=first, second_doses=second)
    return Design(
        name="simulated screen",
        cells=settings.line,
        drugs=drugs,
        combinations=(pair,) * is_matrix,
        positive=Control(name="staurosporine", dose=20),
        lids=1,
        seed=seed,
    )


def _viability(solution: Solution, ec50s: Mapping[str, float], synergy: float) -> float:
    """Bliss independence, but for an interaction that grows with both doses."""
    if solution.role == "positive":
        return _KILLED
    doses = np.array([dose.final / ec50s[dose.drug] for dose in solution.doses])
    floor = _KILLED / _HEALTHY
    spared = np.prod(floor + (1 - floor) / (1 + doses**_HILL))
    beyond = synergy * np.sqrt(np.prod(doses / (doses + 0.5))) if len(doses) == 2 else 0
    return _HEALTHY * min(float(spared * (1 - beyond)), 1)


def _write_lid(
    folder: Path, settings: Simulation, conditions: simulator.Conditions, rng: np.random.Generator
) -> dict[str, Any]:
    ec50s = {"drug A": settings.ec50, "drug B": _WEAKER * settings.ec50}
    plan = make_plan(_design(settings, ec50s, int(rng.integers(2**31))))
    folder.mkdir(exist_ok=True)
    records, drops = [], {}
    for drop in plan.lid(1).drops:
        if drop.solution is None:
            continue
        mishap = str(rng.choice(list(_MISHAPS), p=list(_MISHAPS.values())))
        drops[drop.name] = {"mishap": mishap}
        if mishap == "missing":
            records.append(DropRecord(name=drop.name, fate="missing"))
            continue
        pooled = _viability(plan.solution(drop.solution), ec50s, settings.synergy)
        own, file = simulator.own_viability(pooled, rng), f"{drop.name}.png"
        drops[drop.name] |= _write_drop(folder / file, own, conditions, rng, mishap)
        records.append(DropRecord(name=drop.name, fate="dosed", picture=file))
    scale = conditions.um_per_px
    LidRecord(plan=plan, lid=1, drops=tuple(records), um_per_px=scale, simulated=True).write(folder)
    interaction = {"synergy": settings.synergy} if settings.lid == "synergy" else {}
    return {"ec50": ec50s, "unit": "µM", "hill": _HILL, **interaction, "drops": drops}
