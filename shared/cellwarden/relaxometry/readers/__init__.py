"""Finds relaxometry measurements on disk and reads them, whichever instrument wrote them."""

from cellwarden.relaxometry.readers.finding import find
from cellwarden.relaxometry.readers.reading import read

__all__ = ["find", "read"]
