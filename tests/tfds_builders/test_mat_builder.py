import os
import shutil
import zipfile

import numpy as np
import pytest
import scipy.io

from gzsl_keras.data.readers.mat import read_mat_task
from gzsl_keras.errors import InputError
from tfds_builders import source_search
from tfds_builders.loading import is_benchmark, load_benchmark

AWA2 = "xlsa17/data/AWA2"


@pytest.mark.parametrize("source", [AWA2, "xlsa17/data", "."])
def test_the_own_folder_or_any_parent_gives_the_rows_of_the_files(release, source):
    task, expected = load_benchmark("awa2", release / source), read_mat_task(release / AWA2)
    assert task.problem.fingerprint == expected.problem.fingerprint
    np.testing.assert_array_equal(task.test.features, expected.test.features)
    np.testing.assert_array_equal(task.test.labels, expected.test.labels)
    assert task.validation_classes == (2,)
    assert not task.origin.official
    assert "res101.mat in AWA2" in task.origin.features


def test_linked_folders_are_searched_and_loops_end(release, tmp_path):
    parent = tmp_path / "links"
    parent.mkdir()
    (parent / "data").symlink_to(release)
    (parent / "loop").symlink_to(parent)
    assert len(load_benchmark("awa2", parent).test) == 4


def test_only_the_official_archive_is_official(release, archives):
    task = load_benchmark("awa2", archives / "xlsa17.zip")
    assert task.origin.official
    assert task.problem.fingerprint == read_mat_task(release / AWA2).problem.fingerprint
    other = shutil.copy(archives / "xlsa17.zip", archives / "finetuned.zip")
    assert not load_benchmark("awa2", other).origin.official


def test_a_zip_of_just_the_two_files(release, tmp_path):
    archive = shutil.make_archive(tmp_path / "mine", "zip", release / AWA2)
    assert "res101.mat in mine.zip" in load_benchmark("awa2", archive).origin.features


@pytest.mark.parametrize("source", ["release", "archives"])
def test_the_standard_split_tests_on_unseen_rows_only(request, source):
    task = load_benchmark("awa2/standard", request.getfixturevalue(source))
    assert task.origin.name == "awa2/standard"
    assert task.problem.seen.tolist() == [True, True, False]
    assert task.test.labels.tolist() == [2, 2, 2]


def test_the_proposed_split_is_not_taken_for_the_standard_one(archives):
    with pytest.raises(InputError, match=r"2 seen test rows.*standard_split\.zip"):
        load_benchmark("awa2/standard", archives / "xlsa17.zip")


def test_the_default_variant_is_left_out_of_the_name(release):
    assert load_benchmark("awa2/proposed", release).origin.name == "awa2"


def test_other_contents_under_the_same_name_size_and_time_are_prepared_afresh(release):
    path = release / AWA2 / "res101.mat"
    labels = scipy.io.loadmat(path)["labels"]
    for value in (1.0, 2.0):
        scipy.io.savemat(path, {"features": np.full((5, 8), value), "labels": labels})
        os.utime(path, (0, 0))
        assert (load_benchmark("awa2", release).problem.train.features == value).all()


def test_two_fitting_folders_are_refused(release):
    shutil.copytree(release / "xlsa17", release / "copy")
    with pytest.raises(InputError, match=r"both .*copy.* and .*xlsa17.* fit"):
        load_benchmark("awa2", release)


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("awa2", "nowhere", "nowhere: no such file or folder"),
        ("flo", ".", r"holds no FLO/res101\.mat.*cvpr18xian\.zip"),
        ("awa1", ".", r"att_splits\.mat has 3 classes, but awa1 has 50"),
        ("cub/sentences", AWA2, r"sent_splits\.mat: no such file.*CE-GZSL"),
        ("cub/words", ".", "choose from cub, cub/proposed, cub/sentences, cub/standard"),
        ("flo/standard", ".", "flo has no variant 'standard'"),
        ("birds", ".", "there is no benchmark 'birds'"),
        ("glyphs", ".", "leave out --source"),
    ],
)
def test_a_wrong_name_or_source_is_explained(release, name, source, message):
    with pytest.raises(InputError, match=message):
        load_benchmark(name, release / source)


def test_is_benchmark_looks_before_the_slash():
    assert is_benchmark("flo")
    assert is_benchmark("cub/anything")
    assert not is_benchmark("data/cub")


def test_a_truncated_archive_is_named(archives):
    path = archives / "xlsa17.zip"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"xlsa17\.zip: neither a folder nor a whole zip"):
        load_benchmark("awa2", path)


def test_a_member_over_the_size_limit_is_refused(archives, monkeypatch):
    monkeypatch.setattr(source_search, "MAX_MEMBER_BYTES", 1000)
    with pytest.raises(InputError, match=r"res101\.mat would unpack to"):
        load_benchmark("awa2", archives / "xlsa17.zip")


def test_no_member_is_written_to_disk(archives, tmp_path_factory):
    with zipfile.ZipFile(archives / "xlsa17.zip", "a") as archive:
        archive.writestr("../escaped.mat", "")
    assert len(load_benchmark("awa2", archives / "xlsa17.zip").test) == 4
    assert not list(tmp_path_factory.getbasetemp().rglob("escaped.mat"))
