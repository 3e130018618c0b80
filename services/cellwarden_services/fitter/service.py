"""Fits the measurements of the assays whose worker it is."""

from cellwarden.platform import analyst
from cellwarden.platform.events import SpectrumFitted


def serve() -> None:
    analyst.serve("fitter", SpectrumFitted)
