"""A measurement's images, and the correction of their dots."""

from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from cellwarden.platform import rest
from cellwarden_services.api import downloads
from cellwarden_services.api.access import Here, InProject, Who
from cellwarden_services.api.dots import Dots

router = APIRouter(prefix="/measurements/{measurement_id}/images", tags=["corrections"])


def _dots(here: Here, project: InProject, measurement_id: rest.Id) -> Dots:
    return Dots(here, project.id, measurement_id)


Own = Annotated[Dots, Depends(_dots)]


@router.get("")
def list_images(dots: Own) -> list[rest.Image]:
    """List the images whose dots can be corrected, such as a chip's spots. There may be none."""
    return dots.images()


@router.get("/{name}")
def get_dots(dots: Own, name: rest.Name) -> rest.ImageDots:
    """Show an image's dots: the correction if there is one, and what the model found."""
    return dots.of(name)


@router.get("/{name}/picture", **downloads.ROUTE)
def get_picture(dots: Own, name: rest.Name, result: rest.Id | None = None) -> StreamingResponse:
    """Fetch an image to look at, as JPEG or PNG; by default that of the latest result."""
    picture = dots.picture(name, result)
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return downloads.attachment([picture], f"{name}.{kind}", len(picture), f"image/{kind}")


@router.put("/{name}")
def correct_dots(
    dots: Own, who: Who, name: rest.Name, correction: rest.Correction
) -> rest.ImageDots:
    """Store an image's dots to train on; 409 if someone has saved others in the meantime."""
    dots.correct(name, who.name, correction)
    return dots.of(name)
