"""Tiny generated tasks that any sound method can learn."""

import numpy as np

from gzsl_keras.data.task import Task


def make_task(classes=20, rows=20, width=16, seed=0, noise=0.7, transform=lambda x: x):
    """Class means are linear in the semantics. Every fourth class is unseen, so ids interleave."""
    random = np.random.default_rng(seed)
    semantics = random.normal(size=(classes, 6))
    means = semantics @ random.normal(size=(6, width)) / np.sqrt(6)

    def draw(labels):
        return transform(means[labels] + noise * random.normal(size=(len(labels), width)))

    labels = np.repeat(np.flatnonzero(np.arange(classes) % 4 != 1), rows)
    test_labels = np.repeat(np.arange(classes), 10)
    return Task.from_arrays(
        draw(labels),
        labels,
        [f"class {index}" for index in range(classes)],
        semantics,
        test_features=draw(test_labels),
        test_labels=test_labels,
    )
