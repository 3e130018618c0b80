"""Sets the learned filters against a pretrained ResNet-18, on the simulator's testing family.

    python -m benchmarks.colony_backbone model.safetensors

The file is that of timm/resnet18.a1_in1k on Hugging Face. Neither side is given the three features.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from cellwarden.colonies.grading import Tiles, linear, patch
from cellwarden.colonies.grading.codebook import learn_codebook
from cellwarden.colonies.grading.grader import textures
from cellwarden.colonies.grading.lessons import Course
from cellwarden.colonies.grading.patches import in_deviations
from cellwarden.colonies.grading.traits import traits
from cellwarden.colonies.grid import Grid
from cellwarden.colonies.simulator import drawn, photograph
from cellwarden.colonies.terms import GRADES
from cellwarden.learning.runtime import Session

IMAGES = 30


def course():
    rows = []
    for image in range(IMAGES):
        rng = np.random.default_rng(image)
        scene = photograph(drawn("testing", rng), rng)
        grid = Grid.over(scene.pixels.shape, scene.um_per_px)
        rows += [
            (patch(scene.pixels[grid.box(t.row - 1, t.column - 1)]), GRADES.index(t.label), image)
            for t in scene.tiles()
        ]
    patches, targets, groups = map(np.array, zip(*rows, strict=True))
    tiles = Tiles(np.zeros((len(rows), 2)), np.zeros((len(rows), 3)), patches)
    return Course(tiles, traits(tiles), targets, groups, len(GRADES), 0)


def read_weights(path):
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: torch.frombuffer(
            bytearray(content[start + own["data_offsets"][0] : start + own["data_offsets"][1]]),
            dtype=torch.float32,
        ).reshape(own["shape"])
        for name, own in json.loads(content[8:start]).items()
        if own.get("dtype") == "F32"
    }


def resnet(weights, patches):
    """The means of its first three stages, over a tile's four turns."""

    def layer(x, conv, norm, stride=1):
        kernel = weights[f"{conv}.weight"]
        x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    def stages(x):
        x = functional.max_pool2d(layer(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
        for stage, block in np.ndindex(3, 2):
            name, stride = f"layer{stage + 1}.{block}", 2 if stage and not block else 1
            y = layer(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
            if stride > 1:
                x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = (x + layer(y, f"{name}.conv2", f"{name}.bn2")).relu()
            if block:
                yield x.mean((2, 3))

    def turned(x):
        return sum(torch.cat(list(stages(x.rot90(k, (2, 3)))), 1) for k in range(4))

    pixels = torch.from_numpy(in_deviations(patches) / 2)[:, None].expand(-1, 3, -1, -1)
    return torch.cat([turned(batch) for batch in pixels.split(64)]).numpy()


def main():
    torch.set_num_threads(1)
    own, weights = course(), read_weights(Path(sys.argv[1]))
    codebook = Session(learn_codebook(own.tiles.patches, 0))
    for name, encode in (
        ("learned filters", lambda patches: textures(codebook, patches)),
        ("ResNet-18", lambda patches: resnet(weights, patches)),
    ):
        start = time.process_time()
        values = encode(own.tiles.patches)
        each_ms = 1e3 * (time.process_time() - start) / len(values)
        _, trial = linear.search(own, np.hstack([own.traits, values]))
        print(f"{name}: F {trial.f_measure:.3f} on {len(values)} tiles, {each_ms:.2f} ms a tile")


if __name__ == "__main__":
    main()
