"""A FlowCam run: checks that its files agree, and cuts its particles from the collages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError
from cellwarden.flow.readers.flowcam.header import UNFINISHED, as_text
from cellwarden.flow.readers.flowcam.listing import Listing
from cellwarden.flow.readers.flowcam.summary import Summary, as_time, read_summary
from cellwarden.flow.readers.names import LIST, SUMMARY, base, collage_number
from cellwarden.flow.readers.options import ReadOptions
from cellwarden.flow.readers.run import Particle, Run
from cellwarden.flow.readers.shelves import Shelf
from cellwarden.images import read_pixels
from cellwarden.images.formats import opened

_REMEDY = f"{UNFINISHED}, or give --partial to read what there is"
_AWAITED = f"the run's {SUMMARY} is missing or cut short, although its settings ask for one"
_KEPT_COLLAGES = 16
"""A list that was sorted goes back and forth between its collages."""


@dataclass(kw_only=True)
class FlowCam(Run):
    listing: Listing
    summary: Summary
    collages: dict[bytes, str]
    """From the name in the list to the file, for those that are there."""
    rows: int
    in_order: bool
    stretch: float
    """From the instrument's µm to those of the user's calibration."""

    def particles(self) -> Iterator[Particle]:
        collage = lru_cache(1 if self.in_order else _KEPT_COLLAGES)(self._collage)
        read = given = 0
        for rows in self.listing.blocks():
            columns = rows.ids, rows.boxes, rows.diameters_um * self.stretch
            for number, (x, y, width, height), diameter_um, name in zip(
                *(column.tolist() for column in columns), rows.collages, strict=True
            ):
                read += 1
                self.done = min(read / self.rows, 1)
                if not width * height or (pixels := collage(name)) is None:
                    continue
                crop = pixels[y : y + height, x : x + width].copy()
                if crop.shape[:2] != (height, width):
                    raise InputError(
                        f"particle {number} lies outside the collage {self.collages[name]}, which "
                        "was resized or is another run's"
                    )
                given += 1
                yield Particle(str(number), crop, diameter_um)
        if read != self.rows:
            raise InputError(f"the .lst file changed while it was read; {UNFINISHED}")
        if given < read:
            self.note(f"{read - given:,} of {read:,} particles have no image and were left out.")
            self.volume_ml = self.listing.options.volume_ml

    def check(self) -> None:
        if not self.listing.options.partial:
            if self.summary.awaited:
                raise InputError(f"{_AWAITED}; {UNFINISHED}")
            if not self.summary.ended:
                raise InputError("the run has no summary, so nothing shows that it has ended")
        for _ in self.particles():
            pass

    def _collage(self, written: bytes) -> Numbers | None:
        if (name := self.collages.get(written)) is None:
            return None
        options = self.listing.options
        try:
            return next(read_pixels(self.listing.shelf.read(name), options))
        except InputError as error:
            if options.partial:
                return None
            raise InputError(f"in the collage {name}, {error}") from error


def open_flowcam(shelf: Shelf, name: str, names: Sequence[str], options: ReadOptions) -> FlowCam:
    listing, summary = Listing.open(shelf, name, options), read_summary(shelf, names)
    count, written, calibrations = 0, dict[bytes, None](), set[float]()
    in_order = True
    for rows in listing.blocks():
        count += len(rows.ids)
        for collage, _ in groupby(rows.collages):
            in_order &= collage not in written or collage == next(reversed(written))
            written[collage] = None
        calibrations.update(np.unique(rows.um_per_px[rows.um_per_px > 0])[:2].tolist())
        if len(calibrations) > 1:
            sizes = " and ".join(f"{size:g}" for size in sorted(calibrations)[:2])
            raise InputError(f"the .lst file mixes runs of {sizes} µm a pixel; read each by itself")
    if not count:
        ended = summary.count == 0
        raise InputError("the run holds no particles" + ("" if ended else f"; {UNFINISHED}"))
    collages, absent, unnamed = _match(list(written), names, base(name).removesuffix(LIST))
    if not collages and not absent:
        raise InputError("the run was saved without images; turn on Save Image Files and repeat it")
    if absent and not (options.partial and collages):
        more = f" and {len(absent) - 1:,} more are" if len(absent) > 1 else " is"
        raise InputError(
            f"the collage {absent[0]}{more} missing; {_REMEDY if collages else UNFINISHED}"
        )
    if (gap := _gap(count, summary, unnamed)) and not options.partial:
        raise InputError(f"{gap}; {_REMEDY}")
    own_um = min(calibrations, default=None)
    run = FlowCam(
        um_per_px=options.um_per_px or own_um,
        volume_ml=options.volume_ml or (None if gap else summary.volume_ml),
        simulated=_is_simulated(shelf, collages.values()),
        acquired=summary.started or as_time(listing.header.first_row.get("timestamp", "")),
        listing=listing,
        summary=summary,
        collages=collages,
        rows=count,
        in_order=in_order,
        stretch=options.um_per_px / own_um if options.um_per_px and own_um else 1,
    )
    if gap:
        run.note(f"The run may be incomplete: {gap}.")
    elif unnamed:
        run.note(f"The collage {unnamed[0]} is not named in the .lst file, and was not read.")
    if summary.count is not None and summary.count < count:
        run.note(f"The summary counts only {summary.count:,} of the run's {count:,} particles.")
    if summary.diluted and run.volume_ml and not options.volume_ml:
        run.note(
            f"The instrument imaged {summary.imaged_ml:.4g} ml, but its concentration stands for "
            f"{run.volume_ml:.4g} ml, as when a dilution is set. That volume was used."
        )
    return run


def _match(
    written: Sequence[bytes], names: Sequence[str], title: str
) -> tuple[dict[bytes, str], list[str], list[str]]:
    """The file of each collage in the list; those with no file; and files after the last."""
    by_name = {base(name): name for name in names}
    by_number = {number: name for name in names if (number := collage_number(name))}
    found, absent, last = {}, [], dict[str, int]()
    for each in written:
        name = as_text(each).strip()
        # The collages may have been renamed together with the list.
        renamed = (number := collage_number(name)) and by_number.get((title, number[1]))
        if file := by_name.get(base(name)) or renamed:
            found[each] = file
            if number := collage_number(file):
                last[number[0]] = max(last.get(number[0], 0), number[1])
        elif name:
            absent.append(name.replace("\\", "/").rpartition("/")[2][:255])
    return found, absent, [name for (run, n), name in by_number.items() if n > last.get(run, n)]


def _gap(count: int, summary: Summary, unnamed: Sequence[str]) -> str | None:
    """Why the list may lack particles."""
    if summary.count is not None and count < summary.count:
        return f"the .lst file has {count:,} of the {summary.count:,} particles in the summary"
    if summary.count != count and unnamed:
        return f"the .lst file does not yet name the collage {unnamed[0]}"
    return _AWAITED if summary.count is None and summary.awaited else None


def _is_simulated(shelf: Shelf, collages: Iterable[str]) -> bool:
    for name in collages:
        # Reading the run will tell of the damage.
        with suppress(InputError), opened(shelf.read(name)) as stack:
            return stack.simulated
    return False
