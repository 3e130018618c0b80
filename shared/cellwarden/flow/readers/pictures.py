"""A run that is a set of image files, each of one particle."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.particles import Particles
from cellwarden.flow.readers import sizing
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.flow.readers.run import Particle, Run
from cellwarden.flow.readers.shelves import Folder, Shelf
from cellwarden.images import Picture, read_pixels, read_series

_SAMPLED = 9


@dataclass(kw_only=True)
class Pictures(Run):
    shelf: Shelf
    names: Sequence[str]
    options: ReadOptions

    def particles(self) -> Iterator[Particle]:
        for name, crop in self._images():
            yield Particle(name, crop, _diameter_um(crop, self.um_per_px))

    def check(self) -> None:
        for _ in self._images():
            pass

    def _images(self) -> Iterator[tuple[str, Numbers]]:
        damaged = []
        for index, name in enumerate(self.names):
            self.done = index / len(self.names)
            try:
                content = self.shelf.read(name)
                for page, pixels in enumerate(read_pixels(content, self.options), 1):
                    yield name if page == 1 else f"{name}#{page}", pixels
            except InputError as error:
                if not self.options.partial:
                    raise _in_file(name, self.names, error) from error
                damaged.append(name)
        if damaged:
            self.note(f"{len(damaged):,} damaged images were left out, such as {damaged[0]}.")


def open_pictures(shelf: Shelf, names: Sequence[str], options: ReadOptions) -> Pictures:
    sample = _sample(shelf, names, options)
    first = sample[0].um_per_px
    return Pictures(
        um_per_px=first,
        volume_ml=options.volume_ml,
        simulated=any(picture.simulated for picture in sample),
        notes=list(dict.fromkeys(note for picture in sample for note in picture.notes)),
        shelf=shelf,
        names=names,
        options=options,
    )


def read_crop(file: Path | bytes, options: ReadOptions | None = None) -> Particles:
    """The one particle that an image shows."""
    content = file if isinstance(file, bytes) else Folder(file.parent).read(file.name)
    picture, *others = islice(read_series(content, options or ReadOptions()), 2)
    if others:
        raise InputError("the file holds several images; choose one with --frame")
    diameter_um = _diameter_um(picture.pixels, picture.um_per_px)
    return Particles([picture.pixels], np.array([diameter_um]), picture.um_per_px)


def _sample(shelf: Shelf, names: Sequence[str], options: ReadOptions) -> list[Picture]:
    """Pictures from all over the run, with what their headers say."""
    sample, errors = list[Picture](), []
    for name in names[:: math.ceil(len(names) / _SAMPLED)]:
        try:
            sample.append(next(read_series(shelf.read(name), options)))
        except InputError as error:
            errors.append(_in_file(name, names, error))
    if errors and not (options.partial and sample):
        raise errors[0]
    return sample


def _in_file(name: str, names: Sequence[str], error: InputError) -> InputError:
    named = len(names) == 1 or str(error).startswith(name)
    return InputError(str(error) if named else f"in {name}, {error}")


def _diameter_um(crop: Numbers, um_per_px: float | None) -> float:
    return sizing.diameter_px(crop) * um_per_px if um_per_px else math.nan
