import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from cellwarden.assay import Analysis, Source, assays
from cellwarden.errors import InputError
from cellwarden.images import write_simulated
from cellwarden.learning import Example
from cellwarden.spheroids import viability
from cellwarden.spheroids.simulator import Conditions, draw_drop, usual_conditions
from cellwarden.spheroids.viability import features
from cellwarden.spheroids.viability.gathering import gather
from tests.spheroids.viability.commands import lines, refusal

ASSAY = assays()["spheroids"]


def photograph(path, percent, *, bright=False, spheroids=1, um_per_px=4, seed=0):
    rng = np.random.default_rng([seed, percent])
    conditions = usual_conditions(rng, bright=bright)
    pixels = draw_drop(percent / 100, conditions, rng, spheroids=spheroids).pixels
    path.parent.mkdir(parents=True, exist_ok=True)
    write_simulated(path, pixels, um_per_px=um_per_px)
    return path


def read(folder):
    def analyse(sources):
        return [ASSAY.analyse(source, ASSAY.options()) for source in sources]

    return list(viability.LEARNING.read(folder, ASSAY.options(), analyse))


def test_a_model_is_scored_on_pools_that_it_did_not_see(trained):
    assert trained["classes"] == ["unaffected", "mildly affected", "affected"]
    assert trained["validation"] == "5 folds of 21 groups"
    assert trained["independently_validated"]
    assert trained["accuracy"] > 0.8
    counts = np.array(trained["confusion"])
    assert counts.sum(axis=1).tolist() == [28, 24, 32]
    precision, recall = counts[1, 1] / counts[:, 1].sum(), counts[1, 1] / 24
    assert trained["precision"]["mildly affected"] == pytest.approx(precision)
    assert trained["recall"]["mildly affected"] == pytest.approx(recall)
    assert trained["f1"]["mildly affected"] == pytest.approx(2 / (1 / precision + 1 / recall))
    assert trained["parameters"] < 6_913_091 / 10
    assert (Path(trained["model"]) / "viability.png").is_file()


def test_new_spheroids_get_their_class_and_their_viability(trained, tmp_path):
    planted = {96: "unaffected", 50: "mildly affected", 10: "affected"}
    files = [photograph(tmp_path / f"{percent}.png", percent) for percent in planted]
    verdicts = lines("classify", trained["model"], *files)
    analysed = lines("spheroids", *files, "--model", trained["model"], "--jobs", 1)
    for verdict, same, (percent, label) in zip(verdicts, analysed, planted.items(), strict=True):
        low, high = verdict["viability_interval_percent"]
        assert verdict["label"] == same["label"] == label
        assert low <= percent <= high < low + 45
        assert verdict["viability_percent"] == same["viability_percent"]
        assert sum(verdict["probabilities"].values()) == pytest.approx(1)


def test_a_spheroid_between_the_classes_is_never_put_in_one_silently(trained, tmp_path):
    files = [photograph(tmp_path / f"{seed}.png", 70, seed=seed) for seed in range(8)]
    verdicts = lines("classify", trained["model"], *files)
    assert all("between classes" in verdict["doubt"] for verdict in verdicts)
    assert sum(verdict["label"] == "unknown" for verdict in verdicts) >= 5
    assert np.mean([v["viability_percent"] for v in verdicts]) == pytest.approx(70, abs=8)


def test_an_empty_drop_and_a_strange_picture_get_neither_class_nor_viability(trained, tmp_path):
    empty = photograph(tmp_path / "empty.png", 90, spheroids=0)
    strange = photograph(tmp_path / "bright.png", 90, bright=True)
    found = lines("classify", trained["model"], empty, strange)
    assert [(v["label"], v["doubt"], v["viability_percent"]) for v in found] == [
        ("unknown", "no spheroid", None),
        ("unknown", "unlike training", None),
    ]


def test_a_model_refuses_what_it_was_not_trained_for(trained, parent, tmp_path):
    model, real = trained["model"], parent / "images" / "image_1.tiff"
    finer = photograph(tmp_path / "finer.png", 90, um_per_px=2)
    assert "another protocol" in refusal("classify", model, finer)
    assert "another protocol" in refusal("classify", model, parent / "raw" / "A673_exp2901.csv")
    assert "only on simulated" in refusal("classify", model, real)
    assert lines("classify", model, real, "--allow-simulated")[0]["label"] == "unknown"


def test_folders_of_any_names_teach_classes_and_their_subfolders_are_pools(pools, tmp_path):
    for name, numbers in {"intact": (4, 5, 6), "crumbled": (17, 18, 19)}.items():
        for number in numbers:
            shutil.copytree(pools / f"pool-{number:02}", tmp_path / "data" / name / f"day {number}")
    (card,) = lines("train", "spheroids", tmp_path / "data", "--out", tmp_path / "m", "--jobs", 1)
    assert (card["accuracy"], card["validation"]) == (1, "6 folds of 6 groups")
    verdict = lines("classify", tmp_path / "m", pools / "pool-20" / "01.png")[0]
    assert (verdict["label"], verdict["viability_percent"]) == ("crumbled", None)


def test_a_sheet_may_give_only_viabilities_and_equal_ones_are_a_pool(pools, tmp_path):
    cells = {"01": "0,91", "08": "0,7", "20": "0,125"}
    rows = [f"{pool}/0{n}.png;{cell}" for pool, cell in cells.items() for n in (1, 2)]
    for pool in cells:
        shutil.copytree(pools / f"pool-{pool}", tmp_path / pool)
    (tmp_path / "labels.csv").write_text("\n".join(["File;Viability (FACS)", *rows]))
    lessons = gather(read(tmp_path))
    assert lessons.measured_percent.tolist() == [91, 91, 70, 70, 12.5, 12.5]
    assert [m.label for m in lessons.members[::2]] == ["unaffected", "70%", "affected"]
    assert len({m.group for m in lessons.members}) == 3


def test_stored_analyses_teach_what_their_files_would(pools):
    files = [pools / f"pool-{pool}" / f"0{n}.png" for pool in ("01", "20") for n in (1, 2)]
    analyses = [ASSAY.analyse(Source(file, (file,)), ASSAY.options()) for file in files]
    stored = [Analysis.from_npz(own.result, own.npz()) for own in analyses]
    labels = [("healthy", {"Viable": 0.9}), ("healthy", {"live": 0.88}), ("12%", {}), ("9 %", {})]
    examples = [
        Example(str(n), label, None, own, shares)
        for n, (own, (label, shares)) in enumerate(zip(stored, labels, strict=True))
    ]
    lessons = gather(examples, alive_above_percent=50)
    assert lessons.measured_percent.tolist() == [90, 88, 12, 9]
    assert lessons.targets.tolist() == [0, 0, 1, 1]
    assert np.array_equal(lessons.values, [own.arrays["taught_features"][0] for own in analyses])

    lid = Analysis(analyses[0].result, {**analyses[0].arrays, "taught_treatments": np.array(8)})
    with pytest.raises(InputError, match="8 different treatments"):
        gather([*examples, Example("screen", "dead", None, lid)])


def test_features_depend_neither_on_the_gain_nor_on_the_turn_or_the_place():
    rng = np.random.default_rng(0)
    drop, other = (draw_drop(share, Conditions(rim=0), rng) for share in (0.5, 0.9))
    pixels, mask = drop.pixels, drop.labels == 1
    usual = features.describe(pixels, mask)
    apart = np.abs(features.describe(other.pixels, other.labels == 1) - usual).mean()
    assert features.describe(pixels * np.uint16(16), mask) == pytest.approx(usual, abs=0.01)
    for changed in (np.rot90, lambda picture: picture[:, 30:]):
        assert np.abs(features.describe(changed(pixels), changed(mask)) - usual).mean() < apart / 10


@pytest.mark.parametrize(("centre", "radius"), [((0, 0), 20), ((30, 20), 0), ((30, 20), 90)])
@pytest.mark.parametrize("level", [0, 200])
def test_a_spheroid_of_any_size_and_place_has_finite_features(centre, radius, level):
    mask = cv2.circle(np.zeros((40, 60), np.uint8), centre, radius, 1, -1)
    look = viability.look(mask * np.uint8(level), mask > 0)
    assert np.isfinite(look.features).all()
    assert look.features.shape == (len(features.NAMES),)
