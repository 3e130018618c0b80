from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose


@dataclass(frozen=True)
class Truth:
    """One component with T1 = 0.3 s and T2 = 0.1 s, in closed form."""

    ti_s = np.geomspace(0.01, 3, 8)
    echo_times_s = np.arange(1, 61) * 0.005
    recovery = 1 - 2 * np.exp(-ti_s / 0.3)
    decay = np.exp(-echo_times_s / 0.1)
    map = np.outer(recovery, decay)

    def check_map(self, measurement, factor=1):
        assert_allclose(measurement.ti_s, self.ti_s, rtol=1e-5)
        assert_allclose(measurement.echo_times_s, self.echo_times_s, rtol=1e-5)
        assert_allclose(measurement.signal, factor * self.map, rtol=1e-5)

    def check_decay(self, measurement, factor=1):
        assert measurement.ti_s is None
        assert_allclose(measurement.echo_times_s, self.echo_times_s, rtol=1e-5)
        assert_allclose(measurement.signal[0], factor * self.decay, rtol=1e-5)

    def check_recovery(self, measurement, factor=1):
        assert measurement.echo_times_s is None
        assert_allclose(measurement.ti_s, self.ti_s, rtol=1e-5)
        assert_allclose(measurement.signal[:, 0], factor * self.recovery, rtol=1e-5)


@pytest.fixture(scope="session")
def truth():
    return Truth()


@pytest.fixture
def save(tmp_path):
    """Writes columns of cells under a header, and gives the file."""

    def write(header, *columns, name="table.csv", separator=",", footer=""):
        rows = (separator.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text((header and header + "\n") + "".join(rows) + footer, "utf-8")
        return path

    return write
