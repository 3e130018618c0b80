"""What a file's name says of its part in a run."""

import re
from pathlib import Path

from cellwarden.images.finding import HIDDEN, SUFFIXES, UNREAD

LIST, SETTINGS, SUMMARY, RUN_SUMMARY = ".lst", ".ctx", "_summary.csv", "_run_summary.txt"
SIDE_FILES = (SETTINGS, SUMMARY, RUN_SUMMARY)
ZIP = ".zip"
_IMAGES = SUFFIXES + UNREAD
_NO_SAMPLE = re.compile(r"(^|/)cal_image_\d+\.\w+$|_(bin|mask)\.\w+$")
"""A FlowCam's background frames, and masks."""
_NUMBERED = re.compile(r"(.*?)_?(\d{6})\.tiff?")
_RAW_FRAME = "rawfile"


def is_image(name: str) -> bool:
    """Whether it may show particles."""
    name = name.lower()
    return name.endswith(_IMAGES) and not (
        ("cal_image_" in name or "_bin." in name or "_mask." in name) and _NO_SAMPLE.search(name)
    )


def collage_number(name: str) -> tuple[str, int] | None:
    """The run's name in lower case and the number, if a file is named as a collage is."""
    found = _NUMBERED.fullmatch(base(name))
    if not found or found[1] == _RAW_FRAME or not is_image(name):
        return None
    return found[1], int(found[2])


def base(name: str) -> str:
    """A file's name as Windows compares it, without its folders."""
    return name.replace("\\", "/").rpartition("/")[2].casefold()


def passes_over(file: Path) -> bool:
    """Whether no run would hold this file, as with masks, exported tables and notes."""
    name = file.name.casefold()
    used = is_image(name) or name.endswith((LIST, ZIP, *SIDE_FILES))
    return not used or name.startswith(HIDDEN) or name.endswith(f"_classification{SUMMARY}")
