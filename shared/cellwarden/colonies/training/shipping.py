"""Makes the shipped mask and detectors from nothing. `make colony-models` runs this."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cellwarden.colonies.detectors import KINDS
from cellwarden.colonies.evening import Evened
from cellwarden.colonies.frame import Frame
from cellwarden.colonies.mask import SHIPPED, STEP, find_colonies
from cellwarden.colonies.simulator import Scene, drawn, photograph
from cellwarden.colonies.training.examples import Examples, examples, fit_to
from cellwarden.colonies.training.sketches import sketch

_PHOTOGRAPHS, _SKETCHES = 110, 260


def ship_mask(archive: Path) -> None:
    from cellwarden.colonies.training import masking
    from cellwarden.learning.networks.network import export

    network = masking.train(masking.real_tiles(archive), masking.made_up())
    shape = (network.input_shape[0], 4 * STEP, 6 * STEP)
    (SHIPPED / "mask.onnx").write_bytes(export(network.module, shape, any_size=True))


def ship_detectors() -> None:
    lessons: list[list[Examples]] = [[] for _ in KINDS]
    rng = np.random.default_rng(4)
    for scene in _scenes():
        # Cameras add an offset, and programs that save 8 bits make the darkest pixel black.
        offset = rng.choice([0, -float(scene.pixels.min()), rng.uniform(0, scene.pixels.mean())])
        image = Evened.of((scene.pixels + offset).astype(np.float32), scene.um_per_px)
        frame = Frame(image, find_colonies(image))
        marks = scene.nucleoli_px, scene.cracks, scene.differentiating
        for own, kind, known in zip(lessons, KINDS, marks, strict=True):
            own.append(examples(frame, kind, known))
    for own, kind in zip(lessons, KINDS, strict=True):
        (SHIPPED / kind.file).write_bytes(fit_to(own).json())


def _scenes() -> Iterator[Scene]:
    """None is of the simulator's testing family."""
    for rng in np.random.default_rng(2).spawn(_PHOTOGRAPHS):
        yield photograph(drawn("tuning", rng, (300, 300)), rng)
    for rng in np.random.default_rng(3).spawn(_SKETCHES):
        yield sketch(rng, 150)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "archive", type=Path, nargs="?", help="nist_colony_tiles.zip; without it the mask is kept"
    )
    if archive := parser.parse_args(arguments).archive:
        ship_mask(archive)
    ship_detectors()


if __name__ == "__main__":
    main()
