"""The files of one folder, for the formats that spread a measurement over several."""

import re
from collections.abc import Iterable
from pathlib import Path

from cellwarden.assay import natural_order


def listed(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, without hidden files and Office's lock files."""
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(visible, key=lambda path: natural_order(path.name))


def named(paths: Iterable[Path], *patterns: str) -> Path | None:
    """The first path whose name matches the earliest pattern, in any case, as on Windows."""
    paths = list(paths)
    matches = (p for pattern in patterns for p in paths if re.fullmatch(pattern, p.name, re.I))
    return next(matches, None)


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)
