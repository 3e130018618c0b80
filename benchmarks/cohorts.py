"""The frozen cohorts, fitted once and kept under build/, which `make bench` clears."""

import io
import os
import zipfile
from pathlib import Path

from cellwarden import relaxometry
from cellwarden.assay import Analysis
from cellwarden.learning import Example
from cellwarden.relaxometry.classification.cohorts import cohort

_CACHE = Path(__file__).parents[1] / "build" / "cohorts"


def examples(name, seed=0):
    """Seed 0 is for final figures. Tune on the others."""
    pellets, path = cohort(name, seed), _CACHE / f"{name}-{seed}.zip"
    if not path.exists():
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for pellet in pellets:
                analysis = relaxometry.fit(pellet.measure().measurement())
                archive.writestr(f"{pellet.name}.json", analysis.result.model_dump_json())
                archive.writestr(f"{pellet.name}.npz", analysis.npz())
        path.parent.mkdir(parents=True, exist_ok=True)
        (partial := path.with_suffix(f".{os.getpid()}")).write_bytes(buffer.getvalue())
        partial.replace(path)
    with zipfile.ZipFile(path) as archive:
        return [
            Example(
                pellet.name,
                pellet.label,
                pellet.group,
                Analysis.from_npz(
                    relaxometry.Fit.model_validate_json(archive.read(f"{pellet.name}.json")),
                    archive.read(f"{pellet.name}.npz"),
                ),
            )
            for pellet in pellets
        ]
