"""What a model keeps so that it can be updated, and the change that updates make to its scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from gzsl_keras.measures.score_change import Change, Claims, MovedMeans
from gzsl_keras.networks.scorer import Composite


@keras.saving.register_keras_serializable(package="gzsl_keras")
class Memory(Composite):
    """Sums of rows, in a space of its own. `adaptation.knowledge` gives the arrays their meaning.

    Args:
        space: Maps raw features to vectors of unit length [batch, units].
        describe: Maps raw semantics to the direction in which a class's rows are expected.
        rules: What a rehearsal at training time found.
        shapes: Of the arrays, by name.
    """

    def __init__(
        self,
        space: keras.layers.Layer,
        describe: keras.layers.Layer,
        rules: Mapping[str, Any],
        shapes: Mapping[str, Sequence[int]],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.space = space
        self.describe = describe
        self.rules = dict(rules)
        self.stored = {
            name: self.add_weight(tuple(shapes[name]), "zeros", trainable=False)
            for name in sorted(shapes)
        }
        self.built = True

    @classmethod
    def of(
        cls,
        space: keras.layers.Layer,
        describe: keras.layers.Layer,
        rules: Mapping[str, Any],
        arrays: Mapping[str, np.ndarray],
    ) -> "Memory":
        memory = cls(space, describe, rules, {name: each.shape for name, each in arrays.items()})
        for name, array in arrays.items():
            memory.stored[name].assign(array)
        return memory

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self.stored.items()}

    def get_config(self) -> dict[str, Any]:
        shapes = {name: list(weight.shape) for name, weight in self.stored.items()}
        layers = {"space": self.space, "describe": self.describe}
        return layers | {"rules": dict(self.rules), "shapes": shapes}


@keras.saving.register_keras_serializable(package="gzsl_keras")
class Correction(keras.layers.Layer):
    """The weights of a `Change`: what is added to a model's own scores [batch, classes].

    Args:
        units: Of the memory's space, in which it takes rows.
        classes: How many.
        offset: The seen classes' offset that the change allows for.
        clusters: How many some class may be.
    """

    def __init__(
        self, units: int, classes: int, offset: float, clusters: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.classes, self.offset, self.clusters = units, classes, offset, clusters
        shapes = [(units,), (units, classes), (classes,), (classes,), (classes,)]
        if clusters:
            shapes += [(units, clusters), (clusters,), (units, classes), (classes,)]
            shapes += [(clusters, classes), (classes,)]
        for shape in shapes:
            self.add_weight(shape, "zeros", trainable=False)
        self.built = True

    @classmethod
    def of(cls, change: Change, offset: float) -> "Correction":
        clusters = 0 if change.claims is None else len(change.claims.chances)
        units, classes = change.moved.kernel.shape
        correction = cls(units, classes, offset, clusters)
        correction.set_weights([*change.moved, *(change.claims or ())])
        return correction

    @property
    def change(self) -> Change:
        count = len(MovedMeans._fields)
        moved, claims = self.weights[:count], self.weights[count:]
        return Change(MovedMeans(*moved), Claims(*claims) if claims else None)

    def call(self, rows: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        centred = tf.math.l2_normalize(rows - self.change.moved.centre, 1)
        return self.change.added(centred, scores, keras.ops)

    def get_config(self) -> dict[str, Any]:
        names = ("units", "classes", "offset", "clusters")
        return super().get_config() | {name: getattr(self, name) for name in names}
