import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Two processes share the cores, and torch's threads would spin as they wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs the tests that share a broker, while another runs the rest."""
    for item in items:
        shares_a_broker = item.path.parent.name in ("platform", "services")
        item.add_marker(pytest.mark.xdist_group("broker" if shares_a_broker else "alone"))


def real_data(name):
    """A folder of real measurements that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data" / name
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real measurements in {folder}")
    return folder


@pytest.fixture(scope="session")
def mr_data():
    return real_data("mr")


@pytest.fixture(scope="session")
def flow_data():
    return real_data("flow")


@pytest.fixture(scope="session")
def spheroid_data():
    return real_data("spheroid")


@pytest.fixture(scope="session")
def colony_data():
    return real_data("ipsc")
