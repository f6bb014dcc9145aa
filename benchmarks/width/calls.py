"""One job through Python or the SavedModel, in a process of its own. It prints its seconds.

The clock starts once TensorFlow is imported and the model is loaded.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import gzsl_keras as gzsl
from gzsl_keras.cli.process import start_tensorflow
from gzsl_keras.frameworks import tf

SERVED_BATCH = 256


def prepared(job: str, folder: Path, method: str, scratch: Path) -> Callable[[], object]:
    version, data, pool = folder / "out/model/1", folder / "data", folder / "pool.npy"
    if job == "check":
        return partial(gzsl.check, data)
    if job == "predict":
        return partial(gzsl.load(version).classify, pool)
    start_tensorflow()
    if job == "train":
        return partial(gzsl.train, data, method, show_progress=False)
    if job == "serve":
        loaded, rows = tf.saved_model.load(str(version)), np.load(pool)
        batches = np.split(rows, range(SERVED_BATCH, len(rows), SERVED_BATCH))
        return lambda: [loaded.signatures["serving_default"](features=x)["scores"] for x in batches]
    model = gzsl.TrainedModel.load(version)
    calls: dict[str, Callable[[], object]] = {
        "evaluate": partial(model.evaluate, data),
        "adapt": partial(model.adapt, pool),
        "add-examples": partial(model.add_examples, folder / "examples.npz"),
        "add-classes": partial(model.add_classes, folder / "new.csv"),
        "export": partial(model.export, scratch / "1"),
    }
    return calls[job]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        call = prepared(sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(scratch))
        started = time.perf_counter()
        call()
        print(time.perf_counter() - started)
