"""Hands out tiles, and takes their grades."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import islice

from cellwarden.errors import InputError
from cellwarden.learning.from_grades import Tile
from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.grading.order import Place, in_order
from cellwarden_services.api.grading.sides import side_of
from cellwarden_services.api.records import grades, listing
from cellwarden_services.api.records.errors import NotFoundError

_REMEMBERED = 2048


def next_tiles(
    here: Facility, project_id: str, assay: str, grader: str, wanted: rest.TileRequest
) -> list[rest.Tile]:
    side = side_of(assay)
    if wanted.sample:
        listing.find(here.database, project_id, wanted.sample)
    votes = grades.of(here.database, project_id, assay, wanted.sample)
    graded = {vote.measurement_id: vote.result_id for vote in votes}
    latest = _originals(grades.images(here.database, project_id, assay, wanted.sample), graded)

    def tiles(image: str, result_id: str | None = None) -> Mapping[str, Tile]:
        return _tiles(here, project_id, image, result_id or latest[image])

    @cache
    def is_current(image: str) -> bool:
        """Whether its grades are of the tiles that it has now."""
        return graded.get(image) == latest[image] or tiles(image, graded.get(image)) == tiles(image)

    votes = [v for v in votes if v.measurement_id in latest and is_current(v.measurement_id)]
    done = {(v.measurement_id, v.tile) for v in votes if v.grader == grader}
    done |= {(image, name) for image, _, name in (held.partition(".") for held in wanted.held)}
    seen = [(v.measurement_id, v.tile) for v in votes if v.grade != rest.SKIPPED]
    order = in_order(list(latest), lambda image: list(tiles(image)), seen, done)
    places = list(islice(order, wanted.limit))

    shown: dict[Place, rest.Tile] = {}
    for image in dict.fromkeys(image for image, _ in places):
        result = _result(listing.find(here.database, project_id, image), latest[image])
        analysis = here.analysis(project_id, assay, result)
        for name in (name for own, name in places if own == image):
            jpeg, box = side.picture(analysis, tiles(image)[name])
            shown[image, name] = rest.Tile(
                measurement_id=image,
                result_id=result.id,
                name=name,
                picture=f"data:image/jpeg;base64,{b64encode(jpeg).decode()}",
                box=box,
            )
    return [shown[place] for place in places]


def save(
    here: Facility, project_id: str, measurement_id: str, grader: str, given: rest.Grades
) -> None:
    """Results with the same tiles share their grades, so reprocessing loses none."""
    measurement = listing.find(here.database, project_id, measurement_id)
    offered = (*side_of(measurement.assay).grades, rest.SKIPPED)
    result_id = given.result_id
    tiles = _tiles(here, project_id, measurement_id, result_id)
    for name, grade in given.grades.items():
        if name not in tiles:
            raise InputError(f"this result has no tile {name!r}")
        if grade not in (*offered, None):
            raise InputError(f"{grade!r} is none of {', '.join(offered)}")
    if counting := grades.graded_result(here.database, measurement_id):
        if _tiles(here, project_id, measurement_id, counting) == tiles:
            result_id = counting
        elif result_id < counting:
            raise InputError("the image has since been cut into other tiles, and graded anew")
    own = {tiles[name]: grade for name, grade in given.grades.items()}
    grades.save(here.database, project_id, grader, measurement_id, result_id, own)


def _originals(images: Sequence[grades.Image], graded: Mapping[str, str]) -> dict[str, str]:
    """Each image's latest result. Of one that was uploaded twice, only one copy is offered."""
    firsts: dict[str, grades.Image] = {}
    for image in sorted(images, key=lambda image: image.id not in graded):
        firsts.setdefault(image.arrays_sha256, image)
    return {image.id: image.result_id for image in firsts.values()}


@lru_cache(maxsize=_REMEMBERED)
def _tiles(here: Facility, project_id: str, image: str, result_id: str) -> Mapping[str, Tile]:
    """A result never changes, so what is remembered is never out of date."""
    measurement = listing.find(here.database, project_id, image)
    analysis = here.analysis(project_id, measurement.assay, _result(measurement, result_id))
    return {tile.name: tile for tile in side_of(measurement.assay).tiles(analysis)}


def _result(measurement: rest.Measurement, result_id: str) -> rest.Result:
    if result := measurement.result_with(result_id):
        return result
    raise NotFoundError("result")
