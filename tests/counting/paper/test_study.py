import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwarden.counting import paper, simulator
from cellwarden.counting.paper.study.findings import Run, plan
from cellwarden.counting.paper.study.split import Split
from cellwarden.counting.training.marked import Marked
from cellwarden.errors import InputError


def dotted(counts, groups=None):
    return [
        Marked(f"image {row}", group, np.full((2, 2), row), np.zeros((count, 2)))
        for row, (count, group) in enumerate(
            zip(counts, groups or [None] * len(counts), strict=True)
        )
    ]


def read(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_enough_images_give_the_papers_grid():
    split = Split.of(dotted([30, 90, 150] * 40), paper.Study())
    runs = plan(split.sizes, 150_000)
    assert set(runs) == {
        Run(n, steps) for n in (15, 24, 39) for steps in (60_000, 100_000, 150_000)
    }
    assert runs[0] == Run(39, 150_000)


@given(st.lists(st.sampled_from([None, "a", "b", "c"]), min_size=3, max_size=70), st.integers(0, 9))
def test_no_image_or_group_is_on_both_sides(groups, seed):
    split = Split.of(dotted([1] * len(groups), groups), paper.Study(seed=seed))
    parts = split.training, split.validation, split.test
    names = [image.name for part in parts for image in part]
    assert all(parts)
    assert len(names) == len(set(names))
    shared = {i.group for i in split.test} & {i.group for i in (*split.training, *split.validation)}
    assert shared <= {None} or len(set(groups)) == 1
    assert split.independent == (not shared and None not in groups)
    assert not shared or any("Not independently validated" in line for line in split.warnings)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([150, 30, 90, 90, 90, 150], {"30 cells": [1], "90 cells": [2, 3, 4], "150 cells": [0, 5]}),
        (
            [0, 1, 4, 5, 8, 9],
            {"0 to 1 cells": [0, 1], "4 to 5 cells": [2, 3], "8 to 9 cells": [4, 5]},
        ),
        ([7, 7], {"7 cells": [0, 1]}),
    ],
)
def test_densities_are_thirds_that_keep_equal_counts_together(counts, expected):
    densities = Split([], [], dotted(counts)).densities
    assert {name: rows.tolist() for name, rows in densities.items()} == expected


def test_copies_do_not_make_up_for_too_few_images():
    images = dotted([5, 5]) + dotted([5, 5])
    with pytest.raises(InputError, match="at least 3 different marked images, and there are 2"):
        Split.of(images, paper.Study())


def test_a_stopped_study_keeps_its_report_of_every_method(tmp_path):
    small = simulator.Settings(side_px=192)
    scenes = [simulator.spot(count, np.random.default_rng(count), small) for count in range(4, 9)]
    images = [Marked(f"={len(s.cells)}", None, s.pixels, s.cells, simulated=True) for s in scenes]

    def stop_at_the_second(share, step):
        if step.startswith("Network 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        paper.run_study(
            images, tmp_path, paper.Study(steps=2, tiles_per_step=1), stop_at_the_second
        )
    rows, page = read(tmp_path / "counts.csv"), (tmp_path / "report.html").read_text("utf-8")
    assert [row["method"] for row in rows[::2]] == [
        "Contour",
        "Watershed",
        "The paper's U-Net",
        "Cellwarden",
    ]
    assert all(row["image"] == f"'={row['true_count']}" for row in rows)
    for row in rows[:2]:
        error = abs(int(row["count"]) / int(row["true_count"]) - 1)
        assert f"<td>{error:.1%}</td>" in page
    assert [row["step"] for row in read(tmp_path / "learning-curves.csv")] == ["1", "2"]
    assert page.count("data:image/png") == 4
    assert "2 simulated test images" in page
