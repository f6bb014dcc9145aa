"""A user's own data set: a table of classes, training examples and, optionally, test examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gzsl_keras.data.encoders.encoder_names import DEFAULT_BACKBONE, DEFAULT_TEXT_ENCODER
from gzsl_keras.data.names import folder_name, listing, name_key
from gzsl_keras.data.problem import Problem
from gzsl_keras.data.readers.class_table import fit_semantics, read_classes
from gzsl_keras.data.readers.example_images import list_images
from gzsl_keras.data.readers.example_table import read_examples
from gzsl_keras.data.readers.image_files import visible_entries
from gzsl_keras.data.readers.table_files import TABLE_SUFFIXES
from gzsl_keras.data.rows import Rows
from gzsl_keras.data.task import Origin, Task
from gzsl_keras.errors import InputError

if TYPE_CHECKING:
    from gzsl_keras.data.encoders.image_encoder import ImageEncoder

EXAMPLE_SUFFIXES = ("", *TABLE_SUFFIXES, ".npz")  # The first is a folder of photographs.


def read_folder(
    path: Path, backbone: str = DEFAULT_BACKBONE, text_encoder: str = DEFAULT_TEXT_ENCODER
) -> Task:
    """Reads the layout of docs/data-format.md. An encoder is loaded only if the data needs it."""
    path = Path(path)
    names, table = read_classes(_require(path, "classes", TABLE_SUFFIXES))
    train_path = _require(path, "train", EXAMPLE_SUFFIXES)
    test_path = _find(path, "test", EXAMPLE_SUFFIXES)
    if test_path and test_path.is_dir() != train_path.is_dir():
        raise InputError(
            f"{path}: {train_path.name} and {test_path.name} must both be folders of photographs, "
            "or both be files of features"
        )

    encoder, columns = None, None
    if train_path.is_dir():
        # Imported here, so that reading tables does not wait for TensorFlow.
        from gzsl_keras.data.encoders.image_encoder import ImageEncoder

        # Whatever can be refused quickly is, before minutes of extraction.
        train_images = list_images(train_path, names)
        test_images = list_images(test_path, names) if test_path else None
        _check_some_unseen(train_path, len(set(train_images.labels)), names)
        semantics, class_table = fit_semantics(table, text_encoder)
        encoder = ImageEncoder.from_preset(backbone)
        train = train_images.encode(encoder)
        test = test_images.encode(encoder) if test_images else None
        features = f"{encoder.preset} features"
    else:
        train, columns = read_examples(train_path, names)
        test = read_examples(test_path, names, columns)[0] if test_path else None
        if test is not None and test.width != train.width:
            raise InputError(
                f"{test_path}: has {test.width} features, but {train_path.name} has {train.width}"
            )
        _check_some_unseen(train_path, len(set(train.labels)), names)
        semantics, class_table = fit_semantics(table, text_encoder)
        features = f"the features of {train_path.name}"

    origin = Origin(folder_name(path), features, class_table=class_table, feature_columns=columns)
    return Task(Problem(train, names, semantics, encoder), test, origin=origin)


def read_test_rows(
    path: Path,
    class_names: Sequence[str],
    image_encoder: "ImageEncoder | None",
    feature_columns: list[str] | None,
) -> Rows:
    """Only the folder's test examples, with a trained model's classes, encoder and columns."""
    test_path = _require(Path(path), "test", EXAMPLE_SUFFIXES)
    if not test_path.is_dir():
        return read_examples(test_path, class_names, feature_columns)[0]
    if image_encoder is None:
        raise InputError(f"{test_path}: holds photographs, but the model was trained on features")
    return list_images(test_path, class_names, "the model").encode(image_encoder)


def _find(folder: Path, stem: str, suffixes: Sequence[str]) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    entries = [entry for entry in visible_entries(folder) if name_key(entry.stem) == stem]
    found = [entry for entry in entries if entry.suffix.lower() in suffixes]
    if len(found) > 1:
        raise InputError(f"{folder}: holds {listing(entry.name for entry in found)}; keep one")
    if entries and not found:
        formats = listing(suffix or "a folder" for suffix in suffixes)
        raise InputError(f"{entries[0]}: cannot be read; it must be one of {formats}")
    return found[0] if found else None


def _require(folder: Path, stem: str, suffixes: Sequence[str]) -> Path:
    if (found := _find(folder, stem, suffixes)) is None:
        raise InputError(f"{folder}: needs one of {listing(stem + (s or '/') for s in suffixes)}")
    return found


def _check_some_unseen(train_path: Path, seen: int, class_names: Sequence[str]) -> None:
    if seen == len(class_names):
        raise InputError(
            f"{train_path}: every class has examples; add at least one unseen class to the table"
        )
