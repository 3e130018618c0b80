"""A measurement's images with their dots: those that its model found, or a person's correction."""

from collections.abc import Sequence

from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden.learning.from_marks import Field, FromMarks
from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import corrections, listing
from cellwarden_services.api.records.errors import NotFoundError


def can_be_corrected(assay: str) -> bool:
    return isinstance(assays()[assay].learning(), FromMarks)


class Dots:
    """A correction stays with the result on which it was made: a later one may be cut otherwise."""

    def __init__(self, here: Facility, project_id: str, measurement_id: str) -> None:
        self._here, self._project_id = here, project_id
        self.measurement = listing.find(here.database, project_id, measurement_id)

    def images(self) -> list[rest.Image]:
        corrected = corrections.of(self._here.database, self._project_id, self.measurement.id)
        if (latest := self.measurement.result) is None:
            return []
        found = (
            rest.Image(name=field.name, result_id=latest.id, found=len(field.dots), corrected=None)
            for field in self._fields(latest)
        )
        return list({image.name: image for image in (*found, *corrected)}.values())

    def of(self, name: str) -> rest.ImageDots:
        last = corrections.last(self._here.database, self.measurement.id, name)
        own = last if last and last.dots is not None else None
        result_id, field = self._field(name, own.result_id if own else None)
        found = field.dots.astype(float).clip(-0.5, _far_corner(field)).round(2).tolist()
        return rest.ImageDots(
            name=name,
            result_id=result_id,
            found=len(found),
            corrected=own.count if own else None,
            width_px=field.width_px,
            height_px=field.height_px,
            dots=own.dots if own else found,
            found_dots=found,
            outlines=field.outlines.astype(float).round(1).tolist(),
            revision=last.revision if last else 0,
            revised_by=last.actor if last else None,
            revised_at=last.created_at if last else None,
        )

    def picture(self, name: str, result_id: str | None) -> bytes:
        return self._field(name, result_id)[1].picture()

    def correct(self, name: str, actor: str, wanted: rest.Correction) -> None:
        _, field = self._field(name, wanted.result_id)
        right, bottom = _far_corner(field)
        for x, y in wanted.dots or ():
            if not (-0.5 <= x <= right and -0.5 <= y <= bottom):
                raise InputError(
                    f"the dot at ({x:g}, {y:g}) lies outside the image, which has "
                    f"{field.width_px} × {field.height_px} pixels"
                )
        place = self._here.database, self._project_id
        corrections.save(*place, actor, self.measurement.id, name, wanted, found=len(field.dots))

    def _fields(self, result: rest.Result) -> Sequence[Field]:
        side = assays()[self.measurement.assay].learning()
        if not isinstance(side, FromMarks):
            return ()
        return side.fields(self._here.analysis(self._project_id, self.measurement.assay, result))

    def _field(self, name: str, result_id: str | None) -> tuple[str, Field]:
        if result := self.measurement.result_with(result_id):
            for field in self._fields(result):
                if field.name == name:
                    return result.id, field
        raise NotFoundError("image")


def _far_corner(field: Field) -> tuple[float, float]:
    return field.width_px - 0.5, field.height_px - 0.5
