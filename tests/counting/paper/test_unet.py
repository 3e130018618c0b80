import numpy as np
import pytest
import torch
from scipy import ndimage
from torch import nn

from cellwarden.counting import simulator
from cellwarden.counting.cells import CORNERS, Cells
from cellwarden.counting.paper.frames import Kind, frame, mask, regrown
from cellwarden.counting.paper.options import Study
from cellwarden.counting.paper.tiles import Pair, VariedTiles
from cellwarden.counting.paper.training import UnetCounter, train
from cellwarden.counting.paper.unet import Unet
from cellwarden.counting.training.marked import Marked


def discs(centres, radius_px=10, shape=(300, 400)):
    y, x = np.mgrid[: shape[0], : shape[1]]
    pixels = 100.0 * np.any([np.hypot(x - a, y - b) < radius_px for a, b in centres], axis=0)
    cells = Cells.around(np.array(centres), np.full((len(centres), CORNERS), radius_px))
    return Marked("discs", None, pixels, cells)


SCATTERED = discs([(40, 30), (133, 100), (200, 200), (330, 80), (266, 250)])
"""Three of these lie on the seams between tiles."""


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_the_network_has_the_papers_layers():
    network = Unet(width=2)
    layers = [m for m in network.modules() if isinstance(m, nn.Conv2d | nn.ConvTranspose2d)]
    assert sorted(layer.kernel_size for layer in layers) == [(1, 1)] + 3 * [(2, 2)] + 14 * [(3, 3)]
    assert network(torch.zeros(1, 1, 256, 256)).shape == (1, len(Kind), 256, 256)


def test_a_frame_does_not_depend_on_exposure_or_an_even_background():
    glow = np.linspace(500, 520, 400)
    difference = frame(SCATTERED.pixels).astype(int) - frame(7 * SCATTERED.pixels + glow)
    assert np.abs(difference).max() <= 2


def test_a_blank_image_gives_a_black_frame():
    assert not frame(np.zeros((5, 9), np.uint16)).any()


def test_a_mask_keeps_every_cell_of_a_crowded_spot_apart():
    scene = simulator.spot(150, np.random.default_rng(1))
    insides = mask(scene.cells, scene.pixels.shape) == Kind.INSIDE
    assert ndimage.label(insides)[1] == pytest.approx(150, abs=1)


def test_regrown_insides_cover_the_cells_in_the_images_own_pixels():
    insides, _ = ndimage.label(Pair.of(SCATTERED).mask == Kind.INSIDE)
    assert overlap(regrown(insides, (300, 400)) > 0, SCATTERED.pixels > 0) > 0.9


def test_dots_become_discs_of_the_cells_size():
    dotted = Marked("dots", None, SCATTERED.pixels, SCATTERED.marks.centres)
    assert overlap(Pair.of(dotted).mask > 0, Pair.of(SCATTERED).mask > 0) > 0.9


def test_a_turned_tile_still_fits_its_mask():
    torch.manual_seed(0)
    tiles = VariedTiles([Pair.of(SCATTERED)], 20)
    greys, masks = map(np.stack, zip(*(tiles[index] for index in range(20)), strict=True))
    assert greys.dtype == np.float32
    assert overlap(greys[:, 0] > 0.5, masks > 0) > 0.9


def test_a_cell_on_a_seam_counts_once():
    bright_is_inside = nn.Conv2d(1, 2, 1)
    weights = {"weight": torch.tensor([0, 10]).view(2, 1, 1, 1), "bias": torch.tensor([5, 0])}
    bright_is_inside.load_state_dict(weights)
    counter = UnetCounter(bright_is_inside, certainty=0.5, smallest_px=16, curve={})
    assert counter.regions(frame(SCATTERED.pixels)).max() == 5


def test_a_training_that_runs_out_of_time_says_how_far_it_came():
    pairs, settings = [Pair.of(SCATTERED)], Study(tiles_per_step=1, width=1)
    counter = train(pairs, pairs, 20, settings, lambda *_: None, limit_s=1e-9)
    assert list(counter.curve) == [1]
