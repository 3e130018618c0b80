"""Which files are images to count, and which of them make one chip."""

from collections.abc import Iterator
from pathlib import Path

from cellwarden import counting, images
from cellwarden.assay import Refusal, Source
from cellwarden.counting.options import Options, layout

_FIGURES = ("heat-map", "trends", "overlay", "spots", "detail", "diameters")
_OUTPUTS = {"labels.tif", *(f"{figure}.png" for figure in _FIGURES)}


def find(path: Path, options: Options) -> Iterator[Source | Refusal]:
    """A file that is named is always taken."""
    found = list(images.find_images(path))
    if path.is_dir():
        found = [item for item in found if isinstance(item, Refusal) or not is_output(item.path)]
        if not found:
            found = [Refusal(str(path), "the folder holds only the results of an earlier count")]
        if options.chip:
            return counting.as_chips(found, layout(options.chip), options)
    return iter(found)


def is_output(file: Path) -> bool:
    """Whether `--out` wrote it, as when the results are kept among the scans."""
    return file.name in _OUTPUTS and file.with_name("arrays.npz").exists()
