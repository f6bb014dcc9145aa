"""`serving_default` against the matrix products in its graph."""

from pathlib import Path

import tensorflow as tf

from benchmarks.measuring import side_by_side
from gzsl_keras.serving.requests import sample_features
from gzsl_keras.trained_model import TrainedModel

BATCH = 256


def describe_serving(folder: Path, repeats: int) -> str:
    """The time of a batch beside its bare products, that of a single row, and the size to load."""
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
        repeats,
    )
    files = [folder / "saved_model.pb", *(folder / "variables").iterdir()]
    return (
        f"serving_default, batch {BATCH}: {1000 * seconds['batch']:.1f} ms, "
        f"{seconds['batch'] / seconds['products']:.2f} times its products; "
        f"batch 1: {1000 * seconds['single']:.1f} ms; "
        f"{sum(file.stat().st_size for file in files) / 1e6:.1f} MB"
    )
