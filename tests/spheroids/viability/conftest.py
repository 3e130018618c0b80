import pytest

from tests.conftest import real_data
from tests.spheroids.viability.commands import lines


@pytest.fixture(scope="session")
def parent():
    return real_data("spheroid") / "spheroid-parent2025"


@pytest.fixture(scope="session")
def pools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    lines("simulate", "spheroids", "--cohort", "demo", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def trained(pools, tmp_path_factory):
    """What `train` printed."""
    out = tmp_path_factory.mktemp("model")
    return lines("train", "spheroids", pools, "--out", out, "--jobs", 1)[0]
