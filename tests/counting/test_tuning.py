from zipfile import ZipFile

import cv2
import numpy as np
import pytest

from cellwarden.counting import Cells, Counter
from cellwarden.counting.training import shipping
from cellwarden.counting.training.holdout import hold_out
from cellwarden.counting.training.marked import Marked
from cellwarden.counting.training.tuning import fine_tune
from cellwarden.errors import InputError


def discs_and_rods(seed, group=None):
    """A lab that counts the discs, and not the rods that lie among them."""
    rng = np.random.default_rng(seed)
    image = rng.normal(20, 3, (160, 160)).astype(np.float32)
    places = rng.permutation(np.mgrid[:5, :5].reshape(2, -1).T * 31 + 17) + rng.integers(
        -3, 4, (25, 2)
    )
    for number, (x, y) in enumerate(places.tolist()):
        axes = (7, 7) if number < 12 else (11, 5)
        cv2.ellipse(image, (x, y), axes, rng.uniform(0, 180), 0, 360, 150, -1)
    return Marked(f"image {seed}", group, cv2.GaussianBlur(image, (0, 0), 1), places[:12] * 1.0)


def outlined(image):
    cells = Cells.around(image.marks, np.full((len(image.marks), 16), 7))
    return Marked(image.name, image.group, image.pixels, cells)


def test_dots_teach_the_model_which_objects_are_the_labs_cells():
    tuned = fine_tune([discs_and_rods(seed) for seed in range(4)], steps=60)
    (held,) = tuned.held_out
    assert (held.truth, held.before, tuned.independently_validated) == (12, 25, True)
    counter = Counter(tuned.onnx)
    assert len(counter.count(discs_and_rods(9).pixels).cells) == pytest.approx(12, abs=1)
    assert len(counter.count(np.random.default_rng(0).normal(size=(200, 200))).cells) == 0


def test_dots_get_the_outlines_of_the_cells_under_them():
    image = discs_and_rods(0)
    larger = cv2.resize(image.pixels, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    cells = Counter(tile_px=64).outlined(larger, image.marks * 4 + 1.5)
    assert cells.diameters_px == pytest.approx([4 * 14.5] * 12, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_a_group_is_never_on_both_sides(seed):
    split = hold_out([outlined(discs_and_rods(n, f"chip {n % 3}")) for n in range(9)], seed)
    assert split.independent
    assert len(split.training) + len(split.held_out) == 9
    assert not {i.group for i in split.training} & {i.group for i in split.held_out}


@pytest.mark.parametrize("count", [1, 3])
def test_one_group_or_one_image_gives_no_independent_score(count):
    split = hold_out([outlined(discs_and_rods(n, "chip")) for n in range(count)], 0)
    assert not split.independent
    assert all(len(image.marks) for image in (*split.training, *split.held_out))
    assert sum(len(image.marks) for image in (*split.training, *split.held_out)) == 12 * count


def test_next_to_no_marks_are_refused():
    with pytest.raises(InputError, match="only 2 cells"):
        fine_tune([Marked("a", None, np.zeros((50, 50)), np.array([[9.0, 9], [30, 30]]))])


def test_the_shipped_model_is_rebuilt_from_the_training_split_alone(tmp_path, monkeypatch):
    image = outlined(discs_and_rods(0))
    with ZipFile(tmp_path / "real.zip", "w") as archive:
        archive.writestr("index.csv", "name,split\na,train\nabsent,test\n")
        for part, pixels in (("images", image.pixels), ("masks", image.marks.labels((160, 160)))):
            archive.writestr(
                f"{part}/a.png", cv2.imencode(".png", pixels.astype(np.uint8))[1].tobytes()
            )
    monkeypatch.setattr(shipping, "_EPOCHS", 1)
    shipping.main(
        [str(tmp_path / "real.zip"), f"--out={tmp_path}", "--steps=2", "--scenes=4", "--batch=2"]
    )
    assert '"real_images": 1' in (tmp_path / "card.json").read_text()
    assert (
        Counter((tmp_path / "model.onnx").read_bytes()).count(np.zeros((40, 40))).interval[0] == 0
    )
