import csv

import numpy as np
import pytest
import torch

from cellwarden.images import write_simulated
from cellwarden.spheroids.paper import frames, network, splits
from cellwarden.spheroids.simulator import Conditions, draw_drop
from tests.spheroids.viability.commands import command, lines


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for name, share in {"unaffected": 0.9, "mildly affected": 0.5, "affected": 0.1}.items():
        (folder / name).mkdir()
        for number in range(3):
            pixels = draw_drop(share, Conditions(), rng).pixels
            write_simulated(folder / name / f"{number}.png", pixels, um_per_px=4)
    return folder


def test_the_layers_are_those_of_the_papers_table():
    values, found = torch.zeros(1, 1, 400, 320), []
    for layer in network.build(3).requires_grad_(False):
        values = layer(values)
        if count := sum(own.numel() for own in layer.parameters()):
            found.append((tuple(values.shape[1:]), count))
    assert found == [
        ((32, 398, 318), 320),
        ((64, 197, 157), 18_496),
        ((64, 96, 76), 36_928),
        ((128, 46, 36), 73_856),
        ((128,), 6_783_104),
        ((3,), 387),
    ]


def test_augmentation_flips_turns_and_zooms_about_the_middle():
    frame = np.zeros(frames.SHAPE, np.uint8)
    frame[195:205, 255:265] = 255

    def spot(*draws):
        rows, columns = np.nonzero(network.augmented(frame, draws))
        return complex(columns.mean() - 159.5, rows.mean() - 199.5)

    assert spot(0, 0, 0, 0, -1) == pytest.approx(-100, abs=0.5)
    assert spot(0, 0, 1, 1, 1) == pytest.approx(100 / 1.2, abs=0.5)
    assert spot(1, 0, 0, 0, 1) == pytest.approx(100 * np.exp(-1j * np.radians(40)), abs=0.5)


def test_no_pool_lies_on_both_sides_of_a_split():
    pools = np.arange(1240) // 20
    targets = np.where(pools < 60, pools % 3, -1)
    split = splits.split(targets, pools, 0)
    assert np.bincount(targets[split.test]).tolist() == [80, 80, 80]
    assert sorted(np.concatenate([held for _, held in split.folds])) == sorted(split.rest)
    assert len(split.folds) == 5
    for rows, held in split.folds:
        sides = [set(pools[own]) for own in (rows, held, split.test)]
        assert sum(map(len, sides)) == len(set.union(*sides)) == 60


def test_the_papers_network_is_trained_and_studied_alike(pictures, tmp_path):
    short, model = ("--epochs", 1, "--folds", 1, "--jobs", 1), tmp_path / "model"
    (card,) = lines("train", "spheroids", pictures, "--out", model, "--method", "paper", *short)
    assert card["parameters"] == 6_913_091
    assert np.sum(card["confusion"], axis=1).tolist() == [1, 1, 1]
    (verdict,) = lines("classify", model, pictures / "affected" / "0.png")
    assert list(verdict["probabilities"]) == card["classes"]

    assert command("study", "spheroids", pictures, "--out", tmp_path / "s", *short).exit_code == 0
    with (tmp_path / "s" / "classes.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == "paper, fold 1"]
    assert {row["class"]: float(row["f1"]) for row in rows} == pytest.approx(card["f1"])
