"""A run that is a set of image files, of one particle each or of whole frames."""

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
from cellwarden.flow.readers.flowcam.members import NO_LIST
from cellwarden.flow.readers.frames.cutting import Cutter
from cellwarden.flow.readers.frames.telling import are_frames, is_collage
from cellwarden.flow.readers.names import collage_number
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.flow.readers.run import Particle, Run
from cellwarden.flow.readers.shelves import Folder, Shelf
from cellwarden.images import Picture, read_pixels, read_series

_SAMPLED, _SAMPLED_BYTES = 9, 50 * 2**20


@dataclass(kw_only=True)
class Pictures(Run):
    shelf: Shelf
    names: Sequence[str]
    options: ReadOptions
    whole_frames: bool

    def particles(self) -> Iterator[Particle]:
        if self.whole_frames:
            cutter = Cutter(self.um_per_px)
            yield from cutter.particles(self._images())
            for sentence in cutter.notes():
                self.note(sentence)
        else:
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
    notes = [note for picture in sample for note in picture.notes]
    if options.images == "auto" and collage_number(names[0]) and is_collage(sample[0].pixels):
        raise InputError(NO_LIST)
    sizes = sorted({picture.um_per_px for picture in sample if picture.um_per_px})
    if sizes and not math.isclose(sizes[0], sizes[-1], rel_tol=0.01):
        raise InputError(
            f"the images mix pixels of {sizes[0]:g} and {sizes[-1]:g} µm; keep each magnification "
            "in its own folder, or give --um-per-px if the files are wrong"
        )
    whole_frames = options.images == "frames"
    if options.images == "auto":
        whole_frames, reason = are_frames([picture.pixels for picture in sample])
        notes += reason
    return Pictures(
        um_per_px=sizes[0] if sizes else None,
        volume_ml=options.volume_ml,
        simulated=any(picture.simulated for picture in sample),
        notes=list(dict.fromkeys(notes)),
        shelf=shelf,
        names=names,
        options=options,
        whole_frames=whole_frames,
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
        if sum(picture.pixels.nbytes for picture in sample) > _SAMPLED_BYTES:
            break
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
