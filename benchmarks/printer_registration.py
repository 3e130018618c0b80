"""How well the printer finds a lid again, through the simulated camera.

Each lid is shifted by up to 10 mm and turned by up to 20°, and has lost a fifth of its drops.

    python -m benchmarks.printer_registration [--cases N]
"""

import argparse
import statistics
import time
from collections import Counter

from cellwarden.errors import InputError
from cellwarden.printing.bench.simulation import CAMERA
from tests.printing.rig import Survey, full_plan

WIDE = CAMERA.model_copy(update={"um_per_px": 35, "turn_deg": 92, "mirrored": True})


def report(name, surveys):
    errors, pictures, asked, refused, began = [], [], Counter(), 0, time.process_time()
    for survey in surveys:
        try:
            errors.append(survey.error_mm())
        except InputError:
            refused += 1
        pictures.append(survey.pictures)
        asked.update(survey.asked)
    found = ""
    if errors:
        found = (
            f"worst drop off by {statistics.median(errors):.3f} mm in the median lid and "
            f"{max(errors):.3f} mm at most; {sum(e > 0.2 for e in errors)} over 0.2 mm; "
        )
    print(
        f"{name}, {len(pictures)} lids: {found}{refused} refused; asked {dict(asked)}; "
        f"{statistics.median(pictures):.0f} pictures, at most {max(pictures)}; "
        f"{(time.process_time() - began) / len(pictures):.2f} CPU s each",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    many = range(arguments.first_seed, arguments.first_seed + arguments.cases)
    some, large = many[: len(many) // 5], full_plan()
    report("10×10 on 15 cm", (Survey(large, seed) for seed in many))
    report("8×8 on 10 cm", (Survey(full_plan(lid_cm=10), seed) for seed in some))
    report("a 14 mm field, mirrored", (Survey(large, seed, camera=WIDE) for seed in some))
    report("turned any way", (Survey(large, seed, turn_deg=seed * 47 % 360) for seed in some))
    report("no markers", (Survey(full_plan(marker=False), seed) for seed in some))
    report("another lid of the plan", (Survey(large, seed, lid_id=f"{seed}") for seed in some))


if __name__ == "__main__":
    main()
