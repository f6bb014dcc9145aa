"""Generated data sets, as a user would save them. They say nothing about accuracy."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

WIDTH, ATTRIBUTES, SEEN_SHARE = 512, 64, 0.8


class Size(NamedTuple):
    """The training rows and the classes. All other files grow with one of them."""

    rows: int
    classes: int


def write_inputs(folder: Path, size: Size, seed: int) -> None:
    """Writes the data set `data`, and beside it `pool.npy`, `examples.npz` and `new.csv`."""
    random, total = np.random.default_rng(seed), size.classes + size.classes // 2
    attributes = random.normal(size=(total, ATTRIBUTES))
    means = attributes @ random.normal(size=(ATTRIBUTES, WIDTH)) / np.sqrt(ATTRIBUTES)
    means += random.normal(size=means.shape)
    names = np.array([f"class {number}" for number in range(total)])

    def draw(rows: int, classes: int) -> dict[str, np.ndarray]:
        labels = random.permutation(rows) % classes
        features = means[labels] + 3 * random.normal(size=(rows, WIDTH))
        return {"features": features.astype(np.float32), "labels": names[labels]}

    def write_table(path: Path, classes: slice) -> None:
        with path.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["name", *(f"attribute {number}" for number in range(ATTRIBUTES))])
            table.writerows(np.c_[names, attributes.round(4)][classes])

    (data := folder / "data").mkdir(parents=True)
    write_table(data / "classes.csv", slice(size.classes))
    write_table(folder / "new.csv", slice(size.classes, None))
    files = {
        data / "train.npz": draw(size.rows, round(SEEN_SHARE * size.classes)),
        data / "test.npz": draw(size.rows // 2, size.classes),
        folder / "examples.npz": draw(size.rows // 20, size.classes),
    }
    for path, arrays in files.items():
        np.savez(path, allow_pickle=False, **arrays)
    np.save(folder / "pool.npy", draw(size.rows, size.classes)["features"])
