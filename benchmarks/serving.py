"""`serving_default` against the matrix products in its graph."""

from pathlib import Path

import tensorflow as tf

from benchmarks.measuring import side_by_side
from gzsl_keras.serving.requests import sample_features
from gzsl_keras.trained_model import TrainedModel

BATCH = 256


def measure_serving(folder: Path) -> dict[str, float]:
    """Seconds for a "batch", its bare "products" and a "single" row, and "megabytes" to load."""
    features = tf.constant(sample_features(TrainedModel.load(folder).classifier, BATCH))
    row = features[:1]
    loaded = tf.saved_model.load(str(folder))
    serve = loaded.signatures["serving_default"]
    kernels = [tf.constant(each) for each in serve.variables if len(each.shape) == 2]
    pairs = [(tf.random.normal((BATCH, len(kernel))), kernel) for kernel in kernels]
    products = tf.function(lambda pairs: [left @ right for left, right in pairs])
    bare = products.get_concrete_function(pairs)
    seconds = side_by_side(
        {
            "batch": lambda: serve(features=features),
            "products": lambda: bare(pairs),
            "single": lambda: serve(features=row),
        },
        repeats=200,
    )
    files = [folder / "saved_model.pb", *(folder / "variables").iterdir()]
    return seconds | {"megabytes": sum(file.stat().st_size for file in files) / 1e6}
