"""A backbone small enough for tests, with random weights and no download."""

from pathlib import Path

import keras
import keras_hub

IMAGE_SIZE = 32
WIDTH = 64  # The least that keras-hub's ResNet allows.


def save_tiny_backbone(folder) -> Path:
    """Saves a ResNet as a keras-hub preset in `folder`, which `--backbone` accepts."""
    keras.utils.set_random_seed(0)
    backbone = keras_hub.models.ResNetBackbone(
        input_conv_filters=[WIDTH],
        input_conv_kernel_sizes=[3],
        stackwise_num_filters=[WIDTH],
        stackwise_num_blocks=[1],
        stackwise_num_strides=[1],
        block_type="basic_block",
    )
    converter = keras_hub.layers.ResNetImageConverter(
        image_size=(IMAGE_SIZE, IMAGE_SIZE), scale=1 / 64, offset=-2.0
    )
    backbone.save_to_preset(str(folder))
    converter.save_to_preset(str(folder))
    return Path(folder)
