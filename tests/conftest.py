import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mr_data():
    """The folder of real relaxometry measurements that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data" / "mr"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real measurements in {folder}")
    return folder
