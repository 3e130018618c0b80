import numpy as np
import pytest

from cellwarden.relaxometry import Measurement, Simulation, simulate


@pytest.fixture(scope="session")
def pellet():
    """One cell peak and the medium, complex, at a signal-to-noise ratio of 100."""
    return simulate(Simulation(seed=1, samples_per_echo=1))


@pytest.fixture(scope="session")
def measured():
    """Makes a measurement of a simulation, or of another signal at the same times."""

    def make(simulated, signal=None):
        signal = simulated.signal if signal is None else signal
        return Measurement.of(signal, simulated.ti_s, simulated.echo_times_s)

    return make


@pytest.fixture
def rng():
    return np.random.default_rng(5)
