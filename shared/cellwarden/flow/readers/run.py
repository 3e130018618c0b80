"""What every reader gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.flow.particles import Particles

_BATCH, _BATCH_BYTES = 2048, 16 * 2**20


class Particle(NamedTuple):
    name: str
    crop: Numbers
    """Its own array: a view would keep a whole collage or frame alive."""
    diameter_um: float


@dataclass(frozen=True)
class Batch(Particles):
    names: Sequence[str]
    """Each particle's id in the instrument's list, its file, or its frame and place there."""


@dataclass(kw_only=True)
class Run(ABC):
    """An opened run. Its images are read, and damage in them is found, only by `batches`."""

    um_per_px: float | None
    volume_ml: float | None
    """The number of particles over this is the concentration."""
    simulated: bool
    acquired: datetime | None = None
    """By the instrument's clock, which names no zone."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user. Reading may add some, so take them after the last batch."""
    done: float = 0
    """The share of the run that `batches` has read so far."""

    def batches(self) -> Iterator[Batch]:
        """All particles in order, in bounded memory. No batch is empty."""
        waiting: list[Particle] = []
        size_bytes = 0
        for particle in self.particles():
            waiting.append(particle)
            size_bytes += particle.crop.nbytes
            if len(waiting) == _BATCH or size_bytes > _BATCH_BYTES:
                yield self._batch(waiting)
                waiting, size_bytes = [], 0
        self.done = 1
        if waiting:
            yield self._batch(waiting)

    @abstractmethod
    def particles(self) -> Iterator[Particle]:
        """One by one."""

    @abstractmethod
    def check(self) -> None:
        """Raise `InputError` if an image is damaged, or if the run may not have ended."""

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def _batch(self, particles: Iterable[Particle]) -> Batch:
        names, crops, diameters_um = zip(*particles, strict=True)
        return Batch(crops, np.array(diameters_um), self.um_per_px, names)
