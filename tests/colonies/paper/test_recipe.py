import numpy as np

from cellwarden.colonies.paper.recipe import Recipe
from cellwarden.colonies.simulator import Conditions, photograph


def test_the_baseline_for_speed_really_measures_the_three_features():
    conditions = Conditions(size_um=(200, 250), confluence=1, patch_um=100)
    known, new = (photograph(conditions, np.random.default_rng(seed)) for seed in (0, 1))
    recipe = Recipe.learn([(known.pixels, known.um_per_px, known.nucleoli_px)])
    found = recipe.features(new.pixels, new.um_per_px)
    measured = np.array([found[tile.row, tile.column] for tile in new.tiles()])
    true = np.array(
        [(t.nucleoli, t.crack_fraction, t.differentiating_fraction) for t in new.tiles()]
    )
    assert np.diag(np.corrcoef(measured.T, true.T), 3).min() > 0.75
