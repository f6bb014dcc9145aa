"""Training a copy of the backbone together with a network, from augmented photographs."""

import math
from collections.abc import Callable

import keras

from gzsl_keras.data.encoders.image_encoder import ImageEncoder
from gzsl_keras.data.image_batches import augmented_reader
from gzsl_keras.data.problem import Problem
from gzsl_keras.networks.layers import snapshot
from gzsl_keras.networks.network import Network
from gzsl_keras.networks.preprocessing import Preprocessing
from gzsl_keras.networks.scorer import Scorer
from gzsl_keras.training.run import Run
from gzsl_keras.training.stage import Stage

BATCH_SIZE = 16
ROUNDS = 2


def finetune(
    problem: Problem,
    preprocessing: Preprocessing,
    epochs: float,
    run: Run,
    *,
    network: Callable[[keras.Model], Network],
    optimizer: Callable[[], keras.optimizers.Optimizer],
    scorer: Callable[[ImageEncoder], Scorer],
) -> Scorer:
    """Trains for as much of `epochs` as validation finds best.

    Args:
        problem: One of photographs. Its own encoder stays as it is.
        preprocessing: Stays fixed, between the backbone and the network.
        epochs: The most.
        run: This fit.
        network: Builds the network on a model from pixels to preprocessed features.
        optimizer: Makes the network's optimiser.
        scorer: Makes a scorer from the network as it stands, and a copy of the tuned encoder.
    """
    assert problem.image_encoder is not None
    with run.scope():
        encoder = snapshot(problem.image_encoder)
        encoder.trainable = True
        pixels = keras.Input((encoder.size, encoder.size, 3))
        whole = network(keras.Sequential([pixels, encoder, snapshot(preprocessing)]))
    read = augmented_reader(problem.train, problem.image_encoder, run.seed)
    batches = run.batches(problem.train, BATCH_SIZE, read=read)
    steps = math.ceil(epochs * problem.planned_size[0] / batches.size / ROUNDS)
    stage = Stage(whole, batches, steps, optimizer)
    return run.train([stage], ROUNDS, lambda: scorer(snapshot(encoder)))
