"""A lab's own marks: a folder with `images/` beside `masks/` or `dots/`."""

from cellwarden.counting.marks.finding import MarkedFile, find_marked
from cellwarden.counting.marks.placing import read_marks

__all__ = ["MarkedFile", "find_marked", "read_marks"]
