import h5py
import numpy as np
import pytest

from benchmarks.generated_imagenet import write_generated_imagenet
from gzsl_keras.data.feature_file import FeatureFile
from gzsl_keras.errors import InputError
from tfds_builders import content, hdf5_rows, prepared_rows
from tfds_builders.loading import load_benchmark

FEATURES = "ILSVRC2012_res101_feature.mat"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "SHARD_ROWS", 25)
    monkeypatch.setattr(hdf5_rows, "BLOCK_ROWS", 7)
    write_generated_imagenet(tmp_path, rows=60, seen=6, unseen=2, width=16)
    return tmp_path


def stored(source, key):
    with h5py.File(source / FEATURES) as file:
        return file[key][()]


def rewrite(source, key, change):
    values = change(stored(source, key))
    with h5py.File(source / FEATURES, "r+") as file:
        del file[key]
        file[key] = values


@pytest.mark.parametrize("orient", [np.asarray, np.transpose])
def test_features_are_read_either_way_round(source, orient):
    expected = stored(source, "features")
    rewrite(source, "features", orient)
    task = load_benchmark("imagenet", source)
    np.testing.assert_array_equal(task.problem.train.features, expected)
    assert task.problem.counts.tolist() == [10] * 6 + [0] * 2
    assert task.test.labels.tolist() == np.repeat(range(8), 2).tolist()


def test_only_marked_files_are_called_generated(source):
    assert load_benchmark("imagenet", source).origin.features.startswith("generated")
    with h5py.File(source / FEATURES, "r+") as file:
        del file.attrs["generated"]
    origin = load_benchmark("imagenet", source).origin
    assert origin.features.startswith(FEATURES)
    assert not origin.official


def test_class_lists_can_split_and_leave_out_the_classes_of_one_file(source):
    (source / "unseen_features.mat").unlink()
    (source / "seen.txt").write_text("generated 5\ngenerated 2\n")
    (source / "unseen.txt").write_text("generated 3\n")
    task = load_benchmark("imagenet", source)
    assert task.problem.class_names == ("generated 2", "generated 3", "generated 5")
    assert task.problem.counts.tolist() == [10, 0, 10]
    assert task.test.labels.tolist() == [0, 0, 2, 2, 1, 1]
    train = stored(source, "features")[np.r_[10:20, 40:50]]
    np.testing.assert_array_equal(task.problem.train.features, train)
    semantics = np.load(source / "semantics.npy")[[1, 2, 4]]
    np.testing.assert_array_equal(task.problem.semantics, semantics)


def test_large_data_stays_in_a_file_that_is_written_once(source, monkeypatch):
    small = load_benchmark("imagenet", source)
    monkeypatch.setattr(prepared_rows, "MAX_BYTES_IN_MEMORY", 1000)
    large = load_benchmark("imagenet", source)
    assert isinstance(large.problem.train.features, FeatureFile)
    assert large.problem.fingerprint == small.problem.fingerprint
    np.testing.assert_array_equal(large.test.features[:], small.test.features)

    path = large.problem.train.features.path
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match="train is damaged"):
        load_benchmark("imagenet", source)


def test_generated_unseen_classes_can_be_learned_from_their_semantics(tmp_path):
    write_generated_imagenet(tmp_path, rows=1000, seen=100, unseen=20, width=256)
    task = load_benchmark("imagenet", tmp_path)
    train, semantics = task.problem.train, task.problem.semantics
    assert semantics.shape == (120, 500)
    assert train.features.min() == 0
    mean = train.features.mean(axis=0)
    weights = np.linalg.lstsq(train.features - mean, semantics[train.labels])[0]
    unseen = task.test.select(task.test.labels >= 100)
    scores = (unseen.features - mean) @ weights @ semantics[100:].T
    assert (scores.argmax(axis=1) + 100 == unseen.labels).mean() > 0.5


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("seen.txt", "cat", r"seen\.txt: 'cat' is not in classes\.txt"),
        ("seen.txt", "", r"seen\.txt: every line must name one class"),
        ("unseen.txt", "generated 1", r"unseen\.txt: 'generated 1' is also in seen\.txt"),
        ("classes.txt", "cat\ncat", r"classes\.txt: 'cat' is listed more than once"),
        ("semantics.npy", "1,2,3", r"semantics\.npy: truncated, or not a NumPy array"),
        ("semantics.npy", "", r"semantics\.npy: truncated, or not a NumPy array"),
        (FEATURES, "MATLAB 5.0", r"feature\.mat: truncated, or not a MATLAB v7\.3 file"),
    ],
)
def test_a_bad_file_is_named(source, name, text, message):
    (source / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_benchmark("imagenet", source)


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("features", lambda x: np.where(np.arange(60)[:, None] == 40, np.nan, x), "row 41 of"),
        ("features", lambda x: x[1:], "for 60 labels"),
        ("features_val", lambda x: x[:, 1:], "'features_val' has 15 features per row"),
        ("labels", lambda x: x - 1, "'labels' holds 0"),
        ("labels", lambda x: np.maximum(x, 2), "'generated 1' has no row"),
    ],
)
def test_inconsistent_features_are_explained(source, key, change, message):
    rewrite(source, key, change)
    with pytest.raises(InputError, match=message):
        load_benchmark("imagenet", source)


def test_pickled_semantics_are_refused(source):
    np.save(source / "semantics.npy", np.ones((8, 3), object))
    with pytest.raises(InputError, match="not a NumPy array of numbers"):
        load_benchmark("imagenet", source)


def test_missing_files_are_named(source):
    with pytest.raises(InputError, match="imagenet needs --source"):
        load_benchmark("imagenet")
    (source / "unseen_features.mat").unlink()
    with pytest.raises(InputError, match="none of these classes has a row"):
        load_benchmark("imagenet", source)
    (source / "seen.txt").unlink()
    with pytest.raises(InputError, match=r"seen\.txt: no such file"):
        load_benchmark("imagenet", source)
