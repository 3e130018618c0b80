"""Analyses the images of the assays whose worker it is."""

from cellwarden.platform import analyst
from cellwarden.platform.events import ImageSegmented


def serve() -> None:
    analyst.serve("segmenter", ImageSegmented)
