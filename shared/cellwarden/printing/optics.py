"""From a picture's pixels to the machine's millimetres. A point in a plane is a complex number."""

import cmath
import math

from cellwarden.printing.setup import CameraCalibration


def from_middle(x_px: float, y_px: float, shape: tuple[int, ...]) -> complex:
    """To the right and upwards, from the middle of a picture of this shape."""
    return complex(x_px - (shape[1] - 1) / 2, (shape[0] - 1) / 2 - y_px)


def step_mm(camera: CameraCalibration, step_px: complex) -> complex:
    scale = cmath.rect(camera.um_per_px / 1000, math.radians(camera.turn_deg))
    return scale * (step_px.conjugate() if camera.mirrored else step_px)


def field_mm(camera: CameraCalibration) -> float:
    """The shorter side of what it sees."""
    return min(camera.width_px, camera.height_px) * camera.um_per_px / 1000
