"""A pretrained backbone, with everything between an image file and its features."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from gzsl_keras.data.readers.image_files import read_image_bytes
from gzsl_keras.encoders.backbones import load_backbone
from gzsl_keras.encoders.convolutions import for_inference, ungroup_convolutions
from gzsl_keras.encoders.extraction import PARALLEL_DECODES, extract
from gzsl_keras.encoders.image_decoding import decode_image
from gzsl_keras.encoders.image_tower import ImageTower
from gzsl_keras.encoders.precision import precision_for
from gzsl_keras.encoders.presets import import_keras_hub, open_preset
from gzsl_keras.errors import InputError

# Raise this with any change to decoding or pooling, so that cached features are not reused.
FEATURES_VERSION = 2
# Of the side of an image, for `fast`. It leaves half of the pixels.
FAST_SIDE_SHARE = 5 / 7


@keras.saving.register_keras_serializable(package="gzsl_keras")
class ImageEncoder(keras.layers.Layer):
    """Turns pixels [batch, size, size, 3] in 0..255 into float32 features [batch, width].

    Args:
        backbone: An `ImageTower`, or a keras-hub backbone: DINOv2, whose class token is taken, or
            a convolutional one, whose last feature map is averaged.
        preset: The name or folder that the backbone came from.
        size: The side of the square that images are resized to.
        scale: Per channel. The backbone receives `pixels * scale + offset`.
        offset: Per channel.
    """

    def __init__(
        self,
        backbone: keras.layers.Layer,
        preset: str,
        size: int,
        scale: Sequence[float],
        offset: Sequence[float],
        **kwargs: Any,
    ) -> None:
        # Not the global policy: bfloat16 would round the pixels, and features would vary with it.
        super().__init__(**{"dtype": "float32", **kwargs})
        self.backbone = backbone
        self.preset = preset
        self.size = size
        self.scale = tuple(scale)
        self.offset = tuple(offset)
        self.is_hub_dinov2 = not isinstance(backbone, ImageTower) and isinstance(
            backbone, import_keras_hub().models.DINOV2Backbone
        )
        if isinstance(backbone, ImageTower):
            self.width = backbone.width
        elif self.is_hub_dinov2 or [output.ndim for output in backbone.outputs] == [4]:
            self.width = int(backbone.outputs[0].shape[-1])
        else:
            raise InputError(
                f"the backbone {preset!r} is a {type(backbone).__name__}, "
                "but only SigLIP, DINOv2 and convolutional backbones are supported"
            )
        ungroup_convolutions(backbone)
        self._freeze_position_embeddings()
        self.built = True

    @classmethod
    def from_preset(cls, name: str, fast: bool = False) -> Self:
        """Loads `owner/model` from Hugging Face, one of keras-hub's presets, or a local folder.

        With `fast`, the backbone sees half as many pixels, and gives other features.
        """
        with open_preset(name, "backbone") as preset:
            backbone, size, scale, offset = load_backbone(preset, FAST_SIDE_SHARE if fast else 1)
        return cls(backbone, preset.name, size, scale.tolist(), offset.tolist())

    def decode(self, image_bytes: tf.Tensor) -> tf.Tensor:
        """Decodes files, string [batch], to upright float32 [batch, size, size, 3] in 0..255."""
        return tf.map_fn(
            lambda contents: decode_image(contents, self.size),
            tf.convert_to_tensor(image_bytes, tf.string),
            fn_output_signature=tf.TensorSpec([self.size, self.size, 3], tf.float32),
            parallel_iterations=PARALLEL_DECODES,
        )

    def call(self, pixels: tf.Tensor, training: bool = False) -> tf.Tensor:
        images = self._scaled(pixels)
        if isinstance(self.backbone, ImageTower):
            features = self.backbone(images)
        elif self.is_hub_dinov2:
            features = self.backbone({"images": images}, training=training)[:, 0]
        else:
            features = _averaged(self.backbone(images, training=training))
        return tf.cast(features, tf.float32)

    def _scaled(self, pixels: tf.Tensor) -> tf.Tensor:
        return pixels * tf.constant(self.scale) + tf.constant(self.offset)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, int]:
        return input_shape[0], self.width

    def encode_files(self, paths: Sequence[str | Path]) -> np.ndarray:
        """Returns float32 [files, width]. A file that cannot be decoded raises `InputError`."""
        return np.concatenate([np.empty((0, self.width), np.float32), *self.encode_batches(paths)])

    def encode_batches(
        self, paths: Sequence[str | Path], read: Callable[[Path], bytes] = read_image_bytes
    ) -> Iterator[np.ndarray]:
        """Yields the files' features in order. Many files are encoded in the quickest precision."""
        batches = extract(self._network(precision_for(len(paths))), self.size, paths, read)
        # `disable=None` shows the bar on a terminal only.
        with tqdm(
            desc="Features", total=len(paths), unit="image", leave=False, disable=None
        ) as bar:
            for batch in batches:
                for row in batch:
                    if isinstance(row, InputError):
                        raise row
                yield np.array(batch)
                bar.update(len(batch))

    def encode_each(self, paths: Iterable[str | Path]) -> Iterator[np.ndarray | InputError]:
        """Yields each file's features as an export computes them, or what is wrong with it."""
        batches = extract(self._network("float32"), self.size, paths, read_image_bytes)
        return chain.from_iterable(batches)

    def _network(self, precision: str) -> Callable[[np.ndarray], tf.Tensor]:
        """`call` as a graph for inference, with its products in `precision` where they can be."""

        def traced(network: Callable[[tf.Tensor], tf.Tensor]) -> Callable[[tf.Tensor], tf.Tensor]:
            pixels = tf.TensorSpec([None, self.size, self.size, 3], tf.float32)
            return tf.function(network, autograph=False).get_concrete_function(pixels)

        if isinstance(self.backbone, ImageTower):
            return traced(lambda pixels: self.backbone(self._scaled(pixels), precision=precision))
        if self.is_hub_dinov2:
            return traced(lambda pixels: self(pixels))
        convolutions = for_inference(self.backbone, precision)
        return traced(lambda pixels: _averaged(convolutions(self._scaled(pixels), training=False)))

    def fingerprint(self) -> str:
        """SHA-256 of what decides the features: preprocessing, architecture and present weights."""
        architecture = self.backbone.get_config()
        for incidental in ("name", "trainable", "dtype"):
            architecture.pop(incidental, None)
        settings = [FEATURES_VERSION, self.size, self.scale, self.offset, architecture]
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
        # Sorted, because the order of `weights` may depend on which of them are frozen.
        for part in sorted(hashlib.sha256(w.numpy().tobytes()).digest() for w in self.weights):
            digest.update(part)
        return digest.hexdigest()

    @property
    def trainable(self) -> bool:
        return super().trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        keras.layers.Layer.trainable.fset(self, value)
        self._freeze_position_embeddings()

    def _freeze_position_embeddings(self) -> None:
        # keras-hub recomputes them on loading, so a fine-tuned model would reload as another.
        if self.is_hub_dinov2:
            self.backbone.embeddings.interpolated_position_embeddings.trainable = False

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "backbone": keras.saving.serialize_keras_object(self.backbone),
            "preset": self.preset,
            "size": self.size,
            "scale": list(self.scale),
            "offset": list(self.offset),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        if (config["backbone"]["registered_name"] or "").startswith("keras_hub>"):
            import_keras_hub()
        backbone = keras.saving.deserialize_keras_object(config["backbone"])
        return cls(**{**config, "backbone": backbone})


def _averaged(feature_maps: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.cast(feature_maps, tf.float32), axis=[1, 2])
