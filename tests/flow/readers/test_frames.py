"""Particles are cut from whole frames."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.flow.readers.runs import read

Y, X = np.indices((200, 260))


def frame(*particles, seed=0):
    """Uneven light and a wall, with discs given as x, y, diameter and contrast."""
    light = (90 + 0.25 * X - 0.001 * (Y - 80) ** 2) * np.where(abs(Y - 180) < 2, 0.5, 1)
    for x, y, diameter_px, contrast in particles:
        light *= 1 + contrast * np.clip(diameter_px / 2 - np.hypot(X - x, Y - y) + 0.5, 0, 1)
    return (light + np.random.default_rng(seed).normal(0, 2, X.shape)).astype(np.uint8)


def saved(folder, *images):
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{index}.tif")
    return folder


def places(run):
    return [tuple(map(int, re.findall(r"\d+", name))) for name in run.names]


@pytest.mark.parametrize(
    "stored", [lambda f: f, lambda f: f.astype(np.uint16) * 16, lambda f: np.dstack([f, f, f // 2])]
)
def test_dark_and_bright_particles_are_centred_in_their_crops(tmp_path, stored):
    image = stored(
        frame((50, 40, 14, -0.3), (200, 90, 26, 0.4), (11, 130, 12, -0.4), (259, 40, 16, -0.4))
    )
    run = read(saved(tmp_path, image), um_per_px=0.5)
    assert_allclose(places(run), [(0, 50, 40), (0, 200, 90), (0, 11, 130)], atol=1)
    assert_allclose(run.diameters_um, (7, 13, 6), atol=1)
    assert_array_equal(run.crops[0], image[24:56, 34:66])
    assert_array_equal(run.crops[2][:, 5:], image[114:146, :27])
    assert len(run.crops[1]) > 34
    assert "whole frames" in run.notes[0]
    assert run.notes[1] == "Left out, as cut by a frame's edge: 1 particle."


def test_noise_and_uneven_light_are_no_particles(tmp_path):
    black = np.random.default_rng(0).poisson(0.05, X.shape).astype(np.uint8)
    assert read(saved(tmp_path, frame(), frame(seed=1), black)).crops == []


def test_dirt_is_left_out_and_a_particle_that_sticks_counts_once(tmp_path):
    dirt, sticks = (60, 60, 15, -0.4), (200, 60, 15, -0.4)
    images = [
        frame((20 + 12 * n, 130, 14, 0.4), *[dirt] * (n != 3), *[sticks] * (11 < n < 17), seed=n)
        for n in range(17)
    ]
    run = read(saved(tmp_path, *images))
    assert [n for n, _, y in places(run) if y > 100] == list(range(17))
    assert_allclose([place for place in places(run) if place[2] < 100], [(12, 200, 60)], atol=1)
    assert [note.split(": ")[1] for note in run.notes[1:]] == ["1 particle.", "4 particles."]


def test_large_images_of_one_particle_are_not_cut_unless_that_is_asked_for(tmp_path):
    images = [np.where(np.hypot(X - 130, Y - 100) < r, 60, 150).astype("u1") for r in (10, 40, 70)]
    run = read(saved(tmp_path, *images))
    assert_array_equal(run.crops, images)
    assert "--images frames" in run.notes[0]
    assert read(tmp_path / "0.tif", images="frames").crops[0].shape == (32, 32)
    assert read(saved(tmp_path, frame()) / "0.tif", images="particles").crops[0].shape == X.shape
