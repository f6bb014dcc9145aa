"""Converting a model to LiteRT, and checking that it answers as the SavedModel does."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from filelock import FileLock

from gzsl_keras.classifier import Classifier
from gzsl_keras.encoders.image_decoding import decode_image
from gzsl_keras.encoders.image_encoder import ImageEncoder
from gzsl_keras.encoders.pillow_decoding import decode_pixels
from gzsl_keras.encoders.vector_cache import cache_folder
from gzsl_keras.errors import GzslError, InputError, TrainingError
from gzsl_keras.files.atomic import atomic_path
from gzsl_keras.files.digests import sha256_of
from gzsl_keras.files.failures import one_line
from gzsl_keras.serving.agreement import exact_arithmetic, first_difference
from gzsl_keras.serving.requests import sample_features, sample_photograph
from gzsl_keras.serving.scoring import keras_outputs
from gzsl_keras.serving.signatures import Outputs, served_outputs
from gzsl_keras.storage.litert import LITE_ENCODER, LITE_MODEL, LiteFiles, Program, without_notices
from gzsl_keras.storage.model_parts import ModelParts
from gzsl_keras.storage.sharing import link_or_copy

logger = logging.getLogger(__name__)

# Of the distance between two runtimes' features, relative to their length.
FEATURE_TOLERANCE, INT8_FEATURE_TOLERANCE = 1e-3, 0.35
APPENDED_FROM_VALUES = 25_000_000
INT8_AGREEMENT = 0.9  # The share of rows that must keep their best class.


def add_lite_files(
    classifier: Classifier, outputs: Callable[[tf.Tensor], Outputs], version: Path
) -> None:
    """Converts the classifier's `served_outputs` and its backbone, if LiteRT can run both."""
    with _or_no_lite_files(version):
        if (encoder := classifier.image_encoder) is not None:
            link_or_copy(_converted_backbone(encoder), version / LITE_ENCODER)
        _convert(outputs, _features_spec(classifier), version / LITE_MODEL)


def check_lite_files(version: Path, features: np.ndarray, expected: Mapping[str, Any]) -> None:
    """Marks the files as fit for use if they give the SavedModel's outputs, `expected`."""
    if (version / LITE_MODEL).exists():
        with _or_no_lite_files(version):
            if difference := first_difference(expected, Program(version / LITE_MODEL)(features)):
                raise TrainingError(f"it differs from the SavedModel {difference}")
            LiteFiles(version).record_checked()


@contextmanager
def _or_no_lite_files(version: Path) -> Iterator[None]:
    try:
        yield
    except GzslError as error:
        logger.warning("This version has no %s, and answers through Keras: %s", LITE_MODEL, error)
        for name in (LITE_MODEL, LITE_ENCODER):
            (version / name).unlink(missing_ok=True)


def export_litert(model: ModelParts, path: Path, int8: bool) -> None:
    """Writes the whole model as one file, which appears only once it has been checked."""
    if path.exists():
        raise InputError(f"{path} exists: export to a new file")
    classifier, outputs = model.classifier, served_outputs(model.classifier)
    rows = model.probe.features if model.probe else sample_features(classifier, rows=64)
    with atomic_path(path) as staged, exact_arithmetic():
        answered = _convert(outputs, _features_spec(classifier), staged, int8)(rows)
        expected = keras_outputs(classifier, rows)
        best = [each["probabilities"].argmax(axis=1) for each in (expected, answered)]
        agreement = (best[0] == best[1]).mean()
        if int8 and not agreement >= INT8_AGREEMENT:
            raise TrainingError(f"int8 changes the best class of {1 - agreement:.0%} of the rows")
        if not int8 and (difference := first_difference(expected, answered)):
            raise TrainingError(f"the LiteRT file differs from the model {difference}")
        if (encoder := classifier.image_encoder) is not None:

            def from_pixels(pixels: tf.Tensor) -> Outputs:
                features = encoder(pixels)
                return outputs(features) | {"features": features}

            staged.unlink()
            program = _convert(from_pixels, _pixels_spec(encoder), staged, int8)
            _check_features(program, encoder, INT8_FEATURE_TOLERANCE if int8 else FEATURE_TOLERANCE)


def _converted_backbone(encoder: ImageEncoder) -> Path:
    """A file in the cache, which is converted and checked once for each backbone."""
    key = hashlib.sha256(f"{encoder.fingerprint()} {tf.__version__}".encode()).hexdigest()[:32]
    file = cache_folder() / "litert" / f"{key}.tflite"
    record = file.with_suffix(".sha256")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):
            # Versions link to the file, so damage to one of them reaches it.
            if not (file.exists() and record.exists() and record.read_text() == sha256_of(file)):
                logger.info("Converting %s to LiteRT, once", encoder.preset)
                with atomic_path(file) as staged:
                    spec = _pixels_spec(encoder)
                    program = _convert(lambda pixels: {"features": encoder(pixels)}, spec, staged)
                    _check_features(program, encoder, FEATURE_TOLERANCE)
                record.write_text(sha256_of(file))
    except OSError as error:
        raise InputError(f"{file.parent} cannot be used: {one_line(error)}") from error
    return file


def _check_features(program: Program, encoder: ImageEncoder, tolerance: float) -> None:
    """From the file's bytes on, so that the two decoders are compared too."""
    contents = sample_photograph()
    expected = encoder(decode_image(tf.constant(contents), encoder.size)[None]).numpy()
    features = program(decode_pixels(contents, encoder.size)[None])["features"]
    if not (gap := np.linalg.norm(features - expected)) <= tolerance * np.linalg.norm(expected):
        raise TrainingError(
            f"the backbone's features differ by {gap / np.linalg.norm(expected):.2g}"
        )


def _features_spec(classifier: Classifier) -> tf.TensorSpec:
    return tf.TensorSpec([None, classifier.width], tf.float32, "features")


def _pixels_spec(encoder: ImageEncoder) -> tf.TensorSpec:
    # With fixed shapes the runtime plans all memory ahead, and accelerators take the whole graph.
    return tf.TensorSpec([1, encoder.size, encoder.size, 3], tf.float32, "pixels")


def _convert(function: Callable, spec: tf.TensorSpec, path: Path, int8: bool = False) -> Program:
    concrete = tf.function(function, autograph=False).get_concrete_function(spec)
    root = tf.Module()
    root.weights = list(concrete.variables)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], root)
    # Weights in int8, and products that quantise their inputs as they come.
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if int8 else []
    converter.exclude_conversion_metadata = True  # Adding it copies the whole file twice.
    # So does building large weights into the flatbuffer, instead of appending them to it.
    values = sum(each.shape.num_elements() for each in concrete.variables)
    converter._experimental_use_buffer_offset = values > APPENDED_FROM_VALUES
    try:
        with without_notices():
            contents = converter.convert()
    except Exception as error:  # The converter's own class of errors is private.
        raise TrainingError(f"LiteRT cannot convert it: {one_line(error)}") from error
    path.write_bytes(contents)
    del contents
    return Program(path)
