"""Writes a simulated sample as a FlowCam writes a run."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import tifffile

from cellwarden.arrays import Numbers
from cellwarden.flow.simulator.conditions import Conditions
from cellwarden.flow.simulator.drawing import particles
from cellwarden.flow.simulator.optics import UM_PER_PX
from cellwarden.images.stack import SIMULATOR

_AT_ONCE = 4096
_COLLAGE_PX = (964, 1292)
_GAP_PX = 2
_PER_SECOND = 500
_FIELDS = (
    *(f"{name}|int32" for name in ("id", "image_x", "image_y", "image_w", "image_h", "src_image")),
    *(f"{name}|double" for name in ("cal_const", "raw_area", "abd_area", "abd_diameter")),
    *(f"{name}|double" for name in ("esd_diameter", "elapsed_time")),
    "timestamp|timestamp",
    "collage_file|string",
    "image_id|guid",
)
_IDEAL = Conditions()
_MORNING = datetime(2025, 1, 6, 9)


def write_run(
    folder: Path,
    mix: Mapping[str, float],
    count: int,
    rng: np.random.Generator,
    conditions: Conditions = _IDEAL,
    *,
    per_ml: float = 1e6,
    started: datetime = _MORNING,
) -> Path:
    """Write the run into `folder`, which names it, and return the truth's file beside that.

    The summary comes last, as the instrument's does. Memory does not grow with the images.
    """
    kinds: list[str] = []

    def drawn() -> Iterator[tuple[Numbers, float]]:
        for start in range(0, count, _AT_ONCE):
            some, names = particles(mix, min(_AT_ONCE, count - start), rng, conditions)
            known = {kind: kind for kind in mix}
            kinds.extend(known[name] for name in names.tolist())
            yield from zip(some.crops, some.diameters_um.tolist(), strict=True)

    folder.mkdir(parents=True, exist_ok=True)
    run = int(rng.integers(2**63))
    with (folder / f"{folder.name}.lst").open("w", encoding="utf-8", newline="\n") as table:
        table.write("\n".join(("017", f"num-fields|{len(_FIELDS)}", *_FIELDS, "")))
        for number, (collage, box, size_um) in enumerate(_pasted(drawn(), folder), 1):
            elapsed_s, area_um2 = number / _PER_SECOND, np.pi * size_um**2 / 4
            when = (started + timedelta(seconds=elapsed_s)).isoformat(timespec="milliseconds")
            guid = str(uuid.UUID(int=run << 64 | number, version=4)).upper()
            table.write(
                f"{number}|{box}|{number // 25 + 1}|{UM_PER_PX:.4f}|{area_um2 / UM_PER_PX**2:.4f}|"
                f"{area_um2:.4f}|{size_um:.4f}|{size_um:.4f}|{elapsed_s:.4f}|"
                f"{when}|{collage}|{guid}\n"
            )
    _summarise(folder, count, per_ml, started)
    truth = {
        "format_version": 1,
        "counts": Counter(kinds),
        "particles_per_ml": per_ml,
        "conditions": asdict(conditions),
        "kinds": kinds,
    }
    beside = folder.with_name(f"{folder.name}.truth.json")
    beside.write_text(json.dumps(truth), encoding="utf-8")
    return beside


def _pasted(
    drawn: Iterable[tuple[Numbers, float]], folder: Path
) -> Iterator[tuple[str, str, float]]:
    """Fill collages row by row, and give each particle's file, box and diameter."""
    sheet = np.zeros(_COLLAGE_PX, np.uint8)
    page, x, y, bottom = 1, 0, 0, 0

    def name() -> str:
        return f"{folder.name}_{page:06}.tif"

    def save() -> None:
        colour = np.stack([sheet] * 3, axis=-1)
        tifffile.imwrite(
            folder / name(), colour, compression="lzw", software=SIMULATOR, metadata=None
        )

    for crop, size_um in drawn:
        height, width = crop.shape
        if x + width > _COLLAGE_PX[1]:
            x, y = 0, bottom + _GAP_PX
        if y + height > _COLLAGE_PX[0]:
            save()
            sheet.fill(0)
            page, x, y, bottom = page + 1, 0, 0, 0
        sheet[y : y + height, x : x + width] = crop
        yield name(), f"{x}|{y}|{width}|{height}", size_um
        x, bottom = x + width + _GAP_PX, max(bottom, y + height)
    if bottom:
        save()


def _summarise(folder: Path, count: int, per_ml: float, started: datetime) -> None:
    volume_ml, seconds = max(count, 1) / per_ml, round(count / _PER_SECOND)
    files = {
        "_run_summary.txt": (
            "Run:",
            "\tMode:  AutoImage",
            "\tStop Reason:  Particle Count",
            f"\tFluid Volume Imaged: {volume_ml:.4f} ml",
            f"\tParticle Count: {count}",
            "",
            "Date/Time:",
            f"\tStart:  {started:%Y-%m-%d %H:%M:%S}",
            f"\tEnd:  {started + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}",
            "",
            "Environment:",
            f"\tSoftware: {SIMULATOR}",
            "\tMagnification: 10X",
            f"\tCalibration Factor: {UM_PER_PX:.4f}",
        ),
        "_summary.csv": (
            f"List File,{folder.name}.lst",
            f"Start Time,{started:%Y-%m-%d  %H:%M:%S}",
            f"Sampling Time,{seconds} sec",
            "",
            f"Count,{count}",
            f"Particles / ml,{count / volume_ml:.0f}",
            "",
            f"Sample Volume Imaged ml,{np.format_float_positional(volume_ml, 4, fractional=False)}",
        ),
    }
    for ending, lines in files.items():
        path = folder / f"{folder.name}{ending}"
        path.write_text("\n".join((*lines, "")), encoding="utf-8", newline="\r\n")
