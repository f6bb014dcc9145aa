import numpy as np
import pandas as pd
import pytest

from gzsl_keras.data.readers import limits
from gzsl_keras.data.readers.example_table import read_examples, read_features
from gzsl_keras.errors import InputError

CLASSES = ["NA", "007", "grey wolf"]
FEATURES = np.array([[0.5, -1], [2, 3.25], [4, 5]], np.float32)
LABELS = ["007", "Grey Wolf ", "NA"]
GROUPS = ["anna", "bob", "Anna"]
FRAME = pd.DataFrame({"label": LABELS, "group": GROUPS, "a": FEATURES[:, 0], "b": FEATURES[:, 1]})

WRITERS = {
    "rows.csv": FRAME.to_csv,
    "rows.tsv": lambda path: FRAME.to_csv(path, sep="\t", decimal=","),
    "rows.xlsx": FRAME.to_excel,
    "rows.parquet": FRAME.set_axis([7, 3, 5]).astype({"label": "category"}).to_parquet,
    "vectors.parquet": FRAME[["label", "group"]].assign(embedding=list(FEATURES)).to_parquet,
    "rows.npz": lambda path: np.savez(path, features=FEATURES, labels=LABELS, groups=[4, 2, 4]),
    "bytes.npz": lambda path: np.savez(
        path, features=FEATURES, labels=np.array(LABELS, "S"), group=GROUPS
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(tmp_path, name):
    WRITERS[name](tmp_path / name)
    rows, columns = read_examples(tmp_path / name, CLASSES)
    np.testing.assert_array_equal(rows.features, FEATURES, strict=True)
    assert rows.labels.tolist() == [1, 2, 0]
    assert rows.groups[0] == rows.groups[2] != rows.groups[1]
    for known in (columns, None):
        np.testing.assert_array_equal(read_features(tmp_path / name, known), FEATURES)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("B,file,A\n-1,1.wav,0.5\n3.25,2.wav,2\n5,3.wav,4", ["a", "b"]),
        ("0.5,-1\n2,3.25\n4,5", None),
        ("0,5;-1\n2;3,25\n4;5", None),
        ("0,1\n0.5,-1\n2,3.25\n4,5", None),
        ("No.,NO,CO\n1,0.5,-1\n2,2,3.25\n3,4,5", None),
    ],
    ids=["reordered", "no header", "no header, decimal commas", "numbered columns", "a gas"],
)
def test_features_to_predict_on(tmp_path, text, columns):
    (tmp_path / "rows.csv").write_text(text)
    np.testing.assert_array_equal(read_features(tmp_path / "rows.csv", columns), FEATURES)


def test_a_lone_vector_is_one_row(tmp_path):
    np.save(tmp_path / "row.npy", FEATURES[0])
    np.testing.assert_array_equal(read_features(tmp_path / "row.npy", ["a", "b"]), FEATURES[:1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": np.array(LABELS, object)}, "Python objects"),
        ({"labels": ["NA", "gray wolf", "NA"]}, "row 2.*did you mean 'grey wolf'"),
        ({"labels": [1, 2, 3]}, "no class '1'; a label is the name of a class"),
        ({"labels": LABELS[:2]}, "3 rows, but 'labels' has shape"),
        ({"features": FEATURES * [[1], [np.nan], [1]]}, "row 2: the features hold NaN"),
        ({"features": FEATURES[..., None]}, r"must be numbers \[rows, width\]"),
    ],
)
def test_wrong_arrays(tmp_path, changes, message):
    np.savez(tmp_path / "train.npz", **{"features": FEATURES, "labels": LABELS, **changes})
    with pytest.raises(InputError, match=rf"train\.npz.*{message}"):
        read_examples(tmp_path / "train.npz", CLASSES)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(b=[1, None, 2]), "row 2, column 'b': the cell is empty"),
        (FRAME.assign(b=[[1], [2], [3, 4]]), "row 3, column 'b': 2 values, but row 1 has 1"),
        (FRAME.drop(columns="label"), "there is no column 'label'"),
    ],
)
def test_wrong_parquet(tmp_path, frame, message):
    frame.to_parquet(tmp_path / "train.parquet")
    with pytest.raises(InputError, match=message):
        read_examples(tmp_path / "train.parquet", CLASSES)


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.parquet", "rows.npz", "rows.npy"])
@pytest.mark.parametrize("contents", [b"", b"PK\x03\x04 cut short"])
def test_a_damaged_file_is_named(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match=f"{name}: cannot be read"):
        read_features(tmp_path / name, None)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("rows.csv", "MAX_TEXT_TABLE_BYTES"),
        ("rows.csv", "MAX_TEXT_TABLE_CELLS"),
        ("rows.xlsx", "MAX_TEXT_TABLE_BYTES"),
        ("rows.parquet", "MAX_ARRAY_BYTES"),
        ("rows.npz", "MAX_ARRAY_BYTES"),
    ],
)
def test_limits(tmp_path, monkeypatch, name, limit):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match="more than the limit of 10"):
        read_examples(tmp_path / name, CLASSES)
