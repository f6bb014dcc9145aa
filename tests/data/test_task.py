import numpy as np
import pytest

from gzsl_keras.data.task import Task
from gzsl_keras.errors import InputError

GOOD = {
    "features": np.eye(4),
    "labels": ["a", "a", "c", "c"],
    "class_names": ["a", "b", "c"],
    "semantics": np.eye(3),
}


def test_a_class_without_rows_is_unseen():
    assert Task.from_arrays(**GOOD).problem.seen.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": np.diag([1, 1, np.nan, 1])}, "training row 3 holds NaN"),
        ({"labels": ["a", "a", "c", "d"]}, "'d' is not one of the class names"),
        ({"labels": [0, 0, 2, 3]}, "between 0 and 2"),
        ({"labels": [0, 2]}, "4 training rows, but labels"),
        ({"labels": [0, 1, 2, 2]}, "at least one unseen"),
        ({"class_names": ["a", "c", "c"]}, "'c' is used 2 times"),
        ({"semantics": [[0], [1], [0]]}, "'a' and 'c' have identical semantics"),
        ({"semantics": np.eye(2)}, "one row for each of the 3 classes"),
        ({"test_features": np.eye(2), "test_labels": [0, 1]}, "test rows have 2 features"),
    ],
)
def test_bad_arrays_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Task.from_arrays(**GOOD | change)
