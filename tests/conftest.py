import os
from pathlib import Path

import pytest

import gzsl_keras  # noqa: F401  Sets TensorFlow's environment before anything imports it.

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data beside the checkout. Tests that need it skip where it is absent."""
    if not SHARED_DATA.is_dir():
        pytest.skip("no real data beside the checkout")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    os.environ["TFDS_DATA_DIR"] = str(tmp_path_factory.mktemp("tfds"))
    os.environ["GZSL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
