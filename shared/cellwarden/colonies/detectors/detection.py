"""The detectors together, as shipped or as a lab retrained them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from cellwarden.arrays import Numbers
from cellwarden.colonies.detectors import blobs, cracks, nuclei, nucleoli
from cellwarden.colonies.detectors.sampling import Block, Candidates
from cellwarden.colonies.detectors.svm import Svm
from cellwarden.colonies.mask import SHIPPED


@dataclass(frozen=True)
class Kind:
    name: str
    features: int
    candidates: Callable[[Block], Candidates]
    finish: Callable[[Block, Candidates], Numbers]
    """From the accepted candidates to circles, or to a mask."""

    @property
    def file(self) -> str:
        return f"{self.name}.json"

    def svm(self, files: Mapping[str, bytes]) -> Svm:
        """The one among `files`, or else the shipped one."""
        return Svm.read(files.get(self.file) or (SHIPPED / self.file).read_bytes(), self.features)

    def detect(self, block: Block, svm: Svm) -> Numbers:
        found = self.candidates(block)
        return self.finish(block, found[svm.margins(found.features) > 0])


KINDS = (
    Kind("nucleoli", blobs.FEATURES, nucleoli.candidates, lambda _, own: nucleoli.distinct(own)),
    Kind("cracks", cracks.FEATURES, cracks.candidates, cracks.outlined),
    Kind("differentiating", blobs.FEATURES, nuclei.candidates, nuclei.outlined),
)


@dataclass(frozen=True)
class Detected:
    nucleoli_px: Numbers
    """N × 3: x, y and the radius."""
    cracks: Numbers
    differentiating: Numbers


class Detectors:
    def __init__(self, retrained: Mapping[str, bytes] | None = None) -> None:
        self._svms = {kind: kind.svm(retrained or {}) for kind in KINDS}

    def detect(self, block: Block) -> Detected:
        circles, lines, dark = (kind.detect(block, svm) for kind, svm in self._svms.items())
        return Detected(circles, lines & block.colony, dark & block.colony)
