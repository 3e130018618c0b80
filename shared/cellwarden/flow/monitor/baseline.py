"""What the test knows of the references. It travels in the ONNX file's metadata."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.monitor.familiar import Familiar
from cellwarden.flow.monitor.gaussians import Gaussians
from cellwarden.flow.monitor.limits import Limits

_FORMAT = "1"


@dataclass(frozen=True)
class Baseline:
    familiar: Familiar
    irregular: float
    """A particle counts as irregular above this."""
    marks: Numbers
    limits: Limits

    def notes(self) -> dict[str, str]:
        arrays: dict[str, Any] = {"irregular": self.irregular, "marks": self.marks}
        arrays["modes"] = self.familiar.modes
        for part, whole in {"mixture": self.familiar.mixture, "limits": self.limits}.items():
            arrays |= {f"{part}.{name}": array for name, array in vars(whole).items()}
        return {"format_version": _FORMAT} | {name: _text(array) for name, array in arrays.items()}

    @classmethod
    def from_notes(cls, notes: Mapping[str, str]) -> Baseline:
        if notes.get("format_version") != _FORMAT:
            raise InputError("this version cannot read the model's monitor; train it again")
        mixture = Gaussians(*(_array(notes[f"mixture.{f.name}"]) for f in fields(Gaussians)))
        return cls(
            Familiar(mixture, _array(notes["modes"])),
            float(_array(notes["irregular"])),
            _array(notes["marks"]),
            Limits(*(_array(notes[f"limits.{field.name}"]) for field in fields(Limits))),
        )


def _text(array: Numbers | float) -> str:
    np.save(stored := io.BytesIO(), array, allow_pickle=False)
    return base64.b64encode(stored.getvalue()).decode()


def _array(text: str) -> Numbers:
    array: Numbers = np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
    return array
