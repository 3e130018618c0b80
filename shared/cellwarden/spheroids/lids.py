"""From the pictures of one lid to its drops' responses, curves and synergy."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

from cellwarden.assay import Analysis
from cellwarden.errors import InputError
from cellwarden.learning.classes import some_of
from cellwarden.learning.contract import Progress
from cellwarden.screens.findings import findings
from cellwarden.screens.lid import DropRecord, LidRecord
from cellwarden.screens.readings import lid_readings
from cellwarden.screens.showing import all_warnings
from cellwarden.spheroids import pictures, thumbnails, viability
from cellwarden.spheroids.options import Options
from cellwarden.spheroids.pictures import Seen
from cellwarden.spheroids.result import Drop, Lid, Spheroid, Spheroids

_PREVIEW_PX = 640
_SOFTER = 1.5
"""A picture that is out of focus is left out if it is this much softer than most on its lid."""
_NO_MODEL = (
    "With no model of viability, the response is the integrity of each spheroid's rim. Its EC50 "
    "is that of a change in shape, which need not be death."
)


def analyse_lid(
    folder: Path,
    options: Options,
    judge: viability.Judge | None,
    progress: Progress | None,
    *,
    by_viability: bool,
) -> Analysis[Spheroids]:
    record = LidRecord.read(folder)
    seen, unread = _see_all(folder, record, options, progress)
    spheroids, _ = pictures.spheroids_of(seen, judge, on_a_lid=True)
    result = Spheroids(
        kind="lid",
        spheroids=tuple(spheroids),
        um_per_px=seen[0].um_per_px,
        simulated=record.simulated or all(one.simulated for one in seen),
    )
    by_drop = result.by_drop()
    usual_blur_px = median([own[0].blur_px for own in by_drop.values()] or [0])
    responses = dict.fromkeys(unread, "unreadable picture") | {
        one.name: _response(one, by_drop.get(one.name, []), usual_blur_px, by_viability)
        for one in seen
    }
    response = "viability" if by_viability else "rim integrity"
    readings = lid_readings(record, responses, response, is_viability=by_viability)
    drops, plan = tuple(_drops(record, seen)), record.plan
    lid = Lid(rows=plan.rows, columns=plan.columns, drops=drops, readings=readings)
    found = findings([readings])
    warnings = (
        *record.warnings,
        *(f"{file} was not read: {cause}." for file, cause in list(unread.values())[:3]),
        *[_NO_MODEL] * (not by_viability),
        *_about_flags(drops, responses),
        *all_warnings(found),
        *dict.fromkeys(note for one in seen for note in one.notes),
    )
    result = result.model_copy(update={"lid": lid, "findings": found, "warnings": warnings})
    arrays = pictures.kept(seen, len({drop.treatment for drop in drops}))
    return Analysis(result, arrays | {"thumbnails": thumbnails.sheet(lid, seen)})


def photographed(record: LidRecord) -> list[tuple[str, str]]:
    """Each drop's name and its picture's."""
    if not (taken := [(drop.name, drop.picture) for drop in record.drops if drop.picture]):
        raise InputError("the lid has not been photographed yet")
    return taken


def _see_all(
    folder: Path, record: LidRecord, options: Options, progress: Progress | None
) -> tuple[list[Seen], dict[str, tuple[str, str]]]:
    """One bad picture costs only its drop. Those are given with their file and the cause."""
    seen, unread, taken = [], {}, photographed(record)
    for index, (name, file) in enumerate(taken):
        if progress:
            progress(index / len(taken), f"Drop {name}")
        try:
            if not (folder / file).is_file():
                raise InputError("it is not in the folder")
            seen.append(pictures.see(folder / file, name, options, _PREVIEW_PX, record.um_per_px))
        except InputError as error:
            unread[name] = file, str(error)
    if not seen:
        raise InputError("no picture can be read; {}: {}".format(*unread[taken[0][0]]))
    return seen, unread


def _response(
    seen: Seen, spheroids: Sequence[Spheroid], usual_blur_px: float, by_viability: bool
) -> float | str:
    """A drop with several pieces is kept, since the drug may be what broke it."""
    if not spheroids:
        return "empty"
    if "featureless" in seen.found.flags:
        return "featureless"
    if "out of focus" in seen.found.flags and spheroids[0].blur_px > _SOFTER * usual_blur_px:
        return "out of focus"
    values = [each.viability_percent if by_viability else each.integrity for each in spheroids]
    if values[0] is None:
        return "unlike the model's training"
    known = [(v, s.volume_px3) for v, s in zip(values, spheroids, strict=True) if v is not None]
    return fmean([value for value, _ in known], [volume for _, volume in known])


def _drops(record: LidRecord, seen: Sequence[Seen]) -> Iterator[Drop]:
    recorded = {drop.name: drop for drop in record.drops}
    flags = {one.name: one.found.flags for one in seen}
    for drop in sorted(record.plan.lid(record.lid).drops, key=lambda d: (d.row, d.column)):
        if drop.solution is not None:
            solution = record.plan.solution(drop.solution)
            own = recorded.get(drop.name) or DropRecord(name=drop.name, fate="not dosed")
            yield Drop(
                name=drop.name,
                row=drop.row,
                column=drop.column,
                role=solution.role,
                treatment=solution.name,
                doses=solution.doses,
                fate=own.fate,
                picture=own.picture if drop.name in flags else None,
                flags=flags.get(drop.name, ()),
            )


def _about_flags(drops: Sequence[Drop], responses: Mapping[str, float | str]) -> Iterator[str]:
    used = [d for d in drops if d.fate == "dosed" and isinstance(responses.get(d.name), float)]
    for flag, words in (
        ("several", "with several spheroids, each weighed by its volume"),
        ("out of focus", "though out of focus, as most of the lid is"),
        ("cut off", "though the frame cuts the spheroid"),
        ("faint", "though the spheroid is faint"),
    ):
        if names := [drop.name for drop in used if flag in drop.flags]:
            yield f"Used {words}: {some_of(names, 12)}."
