"""DCN's two towers, which embed features and semantics in one space."""

import keras
from keras import layers

from gzsl_keras.networks.layers import chain, dense

TANH_INPUT_SCALE = 0.1  # Keeps whitened features where tanh is nearly linear.


def make_towers(
    width: int,
    semantic_width: int,
    *,
    hidden: int,
    image_inertia: float,
    fixed_classes: bool,
    cosine: bool,
    seed: int,
) -> tuple[keras.Model, keras.Model]:
    """The towers for features [batch, width] and for semantics [classes, semantic width].

    Args:
        width: Of the features.
        semantic_width: Of the semantics.
        hidden: ReLU units before the image tower's last layer, if any.
        image_inertia: If not 0, the image tower starts as the identity and learns this much more
            slowly. Otherwise it starts at random, and is as wide as the semantics.
        fixed_classes: Whether the class tower is 10 tanh(a), rather than a learnt layer.
        cosine: Whether both towers end in unit vectors.
        seed: Of the initial weights.
    """
    units = width if image_inertia else semantic_width
    if image_inertia:
        # A free tower forgets what tells unseen classes apart. Adam's steps have a fixed size,
        # so large weights on small inputs change slowly.
        start = keras.initializers.Identity(image_inertia)
        shrink = layers.Rescaling(TANH_INPUT_SCALE / image_inertia)
        image = [shrink, layers.Dense(units, "tanh", use_bias=False, kernel_initializer=start)]
    else:
        first = [dense(hidden, seed + 1, "relu", deviation=0.01)] if hidden else []
        image = [*first, dense(units, seed, "tanh", deviation=0.03)]
    if fixed_classes:
        classes = [layers.Activation("tanh"), layers.Rescaling(10.0)]
    else:
        classes = [dense(units, seed + 2, "tanh", deviation=0.003 if image_inertia else 0.03)]
    if cosine:
        image.append(layers.UnitNormalization())
        classes.append(layers.UnitNormalization())
    return chain(width, *image), chain(semantic_width, *classes)
