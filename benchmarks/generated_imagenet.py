"""Generated files in ImageNet's format, for measuring time and memory. They are not real data."""

from pathlib import Path

import h5py
import numpy as np

from tfds_builders import imagenet

SEMANTIC_WIDTH = 500
# Classes vary in fewer directions than there are seen classes, so unseen ones can be learned.
LATENT_WIDTH = 32
NOISE, SEMANTIC_NOISE = 3.0, 0.1
CHUNK_ROWS = 4096
# ILSVRC 2012 has 50,000 validation images for its 1.28 million training images.
TEST_SHARE = 50_000 / 1_281_167


def write_generated_imagenet(
    folder: Path, rows: int, seen: int = 1000, unseen: int = 100, width: int = 2048, seed: int = 0
) -> None:
    """Writes a source folder for the `imagenet` builder, with rows sorted by class.

    Features are a rectified linear function of the class's semantics, plus noise.

    Args:
        folder: Created if need be.
        rows: Training rows, at least one per seen class. Each class also gets test rows, in
            ImageNet's proportion and at least two.
        seen: Classes with training rows.
        unseen: Classes without.
        width: Features per row.
        seed: The same seed gives the same files.
    """
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((seen + unseen, LATENT_WIDTH), np.float32) / LATENT_WIDTH**0.5
    semantics = latent @ rng.standard_normal((LATENT_WIDTH, SEMANTIC_WIDTH), np.float32)
    # As in word vectors, no direction is empty. Methods would drop such ones, and run faster.
    semantics += SEMANTIC_NOISE * rng.standard_normal(semantics.shape, np.float32)
    centres = latent @ rng.standard_normal((LATENT_WIDTH, width), np.float32)

    folder.mkdir(parents=True, exist_ok=True)
    names = [f"generated {number + 1}\n" for number in range(seen + unseen)]
    (folder / imagenet.CLASSES).write_text("".join(names))
    (folder / imagenet.SEEN_CLASSES).write_text("".join(names[:seen]))
    (folder / imagenet.UNSEEN_CLASSES).write_text("".join(names[seen:]))
    np.save(folder / imagenet.SEMANTICS, semantics / np.linalg.norm(semantics, axis=1)[:, None])

    test_labels = np.repeat(np.arange(seen + unseen), max(2, round(TEST_SHARE * rows / seen)))
    # MATLAB keeps its own header in the first 512 bytes.
    with h5py.File(folder / imagenet.FEATURES.name, "w", userblock_size=512) as file:
        file.attrs[imagenet.GENERATED_ATTRIBUTE] = True
        _write_rows(file, "", np.arange(rows) * seen // rows, centres, rng)
        _write_rows(file, "_val", test_labels[test_labels < seen], centres, rng)
    with h5py.File(folder / imagenet.UNSEEN_FEATURES, "w", userblock_size=512) as file:
        _write_rows(file, "", test_labels[test_labels >= seen], centres, rng)


def _write_rows(
    file: h5py.File, suffix: str, labels: np.ndarray, centres: np.ndarray, rng: np.random.Generator
) -> None:
    file[f"labels{suffix}"] = labels[None] + 1.0
    features = file.create_dataset(f"features{suffix}", (len(labels), centres.shape[1]), np.float32)
    for start in range(0, len(labels), CHUNK_ROWS):
        chunk = centres[labels[start : start + CHUNK_ROWS]]
        # Uniform noise is several times faster to draw than normal noise.
        chunk += (rng.random(chunk.shape, np.float32) - 0.5) * (2 * NOISE)
        features[start : start + CHUNK_ROWS] = np.maximum(chunk, 0)
