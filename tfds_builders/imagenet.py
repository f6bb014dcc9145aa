"""ImageNet's features, with class vectors and class lists that the user supplies."""

from pathlib import Path

import numpy as np

from gzsl_keras.data.task import Origin, check_classes
from gzsl_keras.errors import InputError
from tfds_builders.benchmark_builder import BenchmarkBuilder
from tfds_builders.content import Content
from tfds_builders.downloads import OfficialFile
from tfds_builders.hdf5_rows import Hdf5Rows, open_hdf5

FEATURES = OfficialFile("ILSVRC2012_res101_feature.mat")
UNSEEN_FEATURES = "unseen_features.mat"
CLASSES = "classes.txt"
SEMANTICS = "semantics.npy"
SEEN_CLASSES = "seen.txt"
UNSEEN_CLASSES = "unseen.txt"
REQUIRED_FILES = (FEATURES.name, CLASSES, SEMANTICS, SEEN_CLASSES, UNSEEN_CLASSES)
# An HDF5 attribute of the features file, set by programs that make up features.
GENERATED_ATTRIBUTE = "generated"

HOW_TO_SUPPLY = (
    f"imagenet needs --source, a folder with {', '.join(REQUIRED_FILES)}; "
    f"the first is at {FEATURES.url}"
)


class GzslImagenet(BenchmarkBuilder):
    """ImageNet (Deng et al., 2009) as features, with the user's classes and semantics."""

    def origin(self) -> Origin:
        # Never official: the split is the user's own, so no paper's figures are comparable.
        if self.info.metadata["generated"]:
            return Origin(self.benchmark_name, "generated data in ImageNet's format")
        words = f"{FEATURES.name} in {self._folder().name}, with the user's split"
        return Origin(self.benchmark_name, words)

    def _folder(self) -> Path:
        if self.source is None:
            raise InputError(HOW_TO_SUPPLY)
        return self.source

    def _source_files(self, source: Path) -> list[Path]:
        for name in REQUIRED_FILES:
            if not (source / name).is_file():
                raise InputError(f"{source / name}: no such file. {HOW_TO_SUPPLY}")
        names = (*REQUIRED_FILES, UNSEEN_FEATURES)
        return [source / name for name in names if (source / name).is_file()]

    def _read_content(self) -> Content:
        folder = self._folder()
        names, semantics, seen, unseen = _read_classes(folder)
        used = seen | unseen
        used_names = tuple(names[used].tolist())
        try:
            check_classes(used_names, semantics[used])
        except InputError as error:
            raise InputError(f"{folder / SEMANTICS}: {error}") from None

        train = Hdf5Rows(folder / FEATURES.name, len(names))
        test = Hdf5Rows(folder / FEATURES.name, len(names), "_val")
        parts = [("train", train, seen), ("test_seen", test, seen), ("test_unseen", test, unseen)]
        if (folder / UNSEEN_FEATURES).is_file():
            parts.append(("test_unseen", Hdf5Rows(folder / UNSEEN_FEATURES, len(names)), unseen))
        for name in np.delete(names, np.union1d(train.labels, np.flatnonzero(~seen))).tolist():
            raise InputError(f"{folder / SEEN_CLASSES}: {name!r} has no row in {FEATURES.name}")

        content = Content(used_names, semantics[used], train.width)
        renumbered = np.cumsum(used) - 1
        for split, rows, classes in parts:
            if rows.width != train.width:
                raise InputError(
                    f"{rows.path}: {rows.key!r} has {rows.width} features per row, "
                    f"but the training rows have {train.width}"
                )
            content.add(split, rows.read, renumbered[rows.labels], classes[rows.labels])
        if "test_unseen" not in content.splits:
            raise InputError(
                f"{folder / UNSEEN_CLASSES}: none of these classes has a row in 'features_val' "
                f"or in {UNSEEN_FEATURES}"
            )
        with open_hdf5(train.path) as file:
            self.info.metadata["generated"] = GENERATED_ATTRIBUTE in file.attrs
        return content


def _read_classes(folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Names [classes], semantics [classes, semantic width], and seen and unseen masks."""
    names = _read_names(folder / CLASSES)
    masks = []
    for file in (SEEN_CLASSES, UNSEEN_CLASSES):
        listed = _read_names(folder / file)
        for name in np.setdiff1d(listed, names).tolist():
            raise InputError(f"{folder / file}: {name!r} is not in {CLASSES}")
        masks.append(np.isin(names, listed))
    seen, unseen = masks
    for name in names[seen & unseen].tolist():
        raise InputError(f"{folder / UNSEEN_CLASSES}: {name!r} is also in {SEEN_CLASSES}")
    return names, _read_semantics(folder / SEMANTICS, len(names)), seen, unseen


def _read_names(path: Path) -> np.ndarray:
    try:
        names = [line.strip() for line in path.read_text("utf-8-sig").rstrip().splitlines()]
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text") from None
    if not names or not all(names):
        raise InputError(f"{path}: every line must name one class")
    distinct, counts = np.unique(names, return_counts=True)
    for name in distinct[counts > 1].tolist():
        raise InputError(f"{path}: {name!r} is listed more than once")
    return np.array(names)


def _read_semantics(path: Path, classes: int) -> np.ndarray:
    try:
        # Mapping refuses pickles, and a header that promises more than the file holds.
        semantics = np.array(np.lib.format.open_memmap(path, "r"), np.float32)
    except ValueError as error:
        raise InputError(f"{path}: truncated, or not a NumPy array of numbers ({error})") from error
    if semantics.ndim != 2 or len(semantics) != classes:
        raise InputError(
            f"{path}: the shape is {semantics.shape}, but {CLASSES} has {classes} lines"
        )
    return semantics
