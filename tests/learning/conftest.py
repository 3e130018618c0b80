import numpy as np
import pytest

from cellwarden.assay import Analysis, assays
from cellwarden.learning import Example
from cellwarden.relaxometry import Fit, Peak


def _peak(name, t1_s, t2_s, fraction, doubt=0.01):
    reach = np.exp(1.96 * doubt * np.array([-1, 1]))
    return Peak(
        name=name,
        t1_s=t1_s,
        t2_s=t2_s,
        t1_interval_s=t1_s * reach,
        t2_interval_s=t2_s * reach,
        fraction=fraction,
        fraction_interval=fraction * reach,
        t1_log_width=0.2,
        t2_log_width=0.2,
        centroid_t1_s=t1_s,
        centroid_t2_s=t2_s,
    )


class Lab:
    """Makes fits without fitting. A place is (x, y) in standard deviations of a class."""

    assay = assays()["relaxometry"]
    spread = 0.05

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)

    def analysis(self, place, *, doubt=0.01, medium=(3.0, 1.5), share=0.4, **fields):
        cells = []
        if place is not None:
            t1_s, t2_s = np.exp(self.spread * np.asarray(place)) * (1.2, 0.1)
            cells = [_peak("cell", t1_s, t2_s, share, doubt)]
        usual = {
            "echo_spacing_s": 0.003,
            "alpha": 1,
            "inversion_factor": 1.9,
            "snr": 100,
            "residual_to_noise": 1,
            "amplitude": 1,
            "logmean_t1_s": 2,
            "logmean_t2_s": 0.5,
            "peaks": (*cells, _peak("medium", *medium, 1 - share)),
        }
        times_s = np.geomspace(0.003, 15, 8)
        return Analysis(Fit(**usual | fields), {"ti_s": times_s, "bin_times_s": times_s})

    def around(self, place, count, **fields):
        return [self.analysis(place + self.rng.normal(size=2), **fields) for _ in range(count)]

    def examples(self, places, count, *, days=6, **fields):
        return [
            Example(f"{label}-{i}", label, f"day {i % days}" if days else None, analysis)
            for label, place in places.items()
            for i, analysis in enumerate(self.around(place, count, **fields))
        ]


@pytest.fixture
def lab():
    return Lab()
