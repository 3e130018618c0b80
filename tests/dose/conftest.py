import pytest

from tests.conftest import real_data


@pytest.fixture(scope="session")
def dose_data():
    return real_data("dose")
