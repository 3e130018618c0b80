"""What registration needs of a printer: to look at a place, and to ask its operator."""

from typing import Protocol

from cellwarden.printing.dialogue import Topic
from cellwarden.printing.optics import field_mm, step_mm
from cellwarden.printing.registration.rims import Arc, find_arcs
from cellwarden.printing.work import Work


class Eyes(Protocol):
    name: str
    """Of the lid that is expected."""
    holder_mm: complex
    field_mm: float
    radius_mm: float
    """Of a drop, roughly."""

    def sees(self, place_mm: complex) -> bool: ...

    def look(self, place_mm: complex) -> list[Arc]:
        """The rims there, in the machine's millimetres."""

    def ask(self, topic: Topic, text: str, choices: tuple[str, ...]) -> str: ...


class CameraEyes:
    def __init__(self, work: Work, name: str, radius_mm: float) -> None:
        self._work, self._optics = work, work.head.optics
        self.name, self.radius_mm = name, radius_mm
        self.holder_mm, self.field_mm = work.station.setup.lid_mm, field_mm(self._optics)

    def sees(self, place_mm: complex) -> bool:
        return self._work.head.sees(place_mm)

    def look(self, place_mm: complex) -> list[Arc]:
        optics, picture = self._optics, self._work.head.picture_of(place_mm)
        mm_per_px, bright = optics.um_per_px / 1000, self._work.station.setup.dark_field
        return [
            Arc(
                place_mm + step_mm(optics, arc.point),
                step_mm(optics, arc.inward) / mm_per_px,
                arc.radius * mm_per_px,
            )
            for arc in find_arcs(picture, self.radius_mm / mm_per_px, bright=bright)
        ]

    def ask(self, topic: Topic, text: str, choices: tuple[str, ...]) -> str:
        self._work.head.park()
        return self._work.ask(topic, text, choices=choices)
