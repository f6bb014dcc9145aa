import zipfile

import numpy as np
import pytest
import scipy.io

from tfds_builders import mat_builder
from tfds_builders.mat_builder import Counts
from tfds_builders.published import GzslAwa2


@pytest.fixture(autouse=True)
def data_dir(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("tfds")
    monkeypatch.setenv("TFDS_DATA_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_official_downloads(monkeypatch):
    def refuse(file, folder):
        pytest.fail(f"tried to download {file.url}")

    monkeypatch.setattr(mat_builder, "download", refuse)


@pytest.fixture
def release(tmp_path, monkeypatch):
    """The official archives, unpacked, for an AWA2 shrunk to eight rows of three classes."""
    monkeypatch.setattr(GzslAwa2, "COUNTS", Counts(3, 1, 3, train=4, test_seen=2, test_unseen=2))
    root = tmp_path / "release"
    labels = [[1], [1], [1], [2], [2], [3], [3], [3]]
    proposed = {"trainval_loc": [7, 1, 2, 6], "test_seen_loc": [3, 8], "test_unseen_loc": [4, 5]}
    standard = {"trainval_loc": [1, 2, 3, 4, 5], "test_unseen_loc": [6, 7, 8]}
    for seed, name in enumerate(["AWA1", "AWA2"]):
        features = np.random.default_rng(seed).random((2048, 8))
        files = {
            f"xlsa17/data/{name}/res101.mat": {"features": features, "labels": labels},
            f"xlsa17/data/{name}/att_splits.mat": {"att": np.eye(3), "val_loc": [6], **proposed},
            f"standard_split/{name}/att_splits.mat": {"att": np.eye(3), **standard},
        }
        for path, variables in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            scipy.io.savemat(root / path, variables, do_compression=True)
    return root


@pytest.fixture
def archives(release, tmp_path):
    """A folder with `release` as xlsa17.zip and standard_split.zip."""
    folder = tmp_path / "archives"
    folder.mkdir()
    for name in ("xlsa17", "standard_split"):
        with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in (release / name).rglob("*.mat"):
                archive.write(path, path.relative_to(release))
    return folder
