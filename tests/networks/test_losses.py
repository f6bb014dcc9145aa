import math

import keras
import numpy as np
import pytest
import tensorflow as tf

from gzsl_keras.networks import losses
from gzsl_keras.networks.aligned_vaes import kl_to_standard, wasserstein_between
from gzsl_keras.networks.dcn import DCN
from gzsl_keras.networks.layers import chain
from gzsl_keras.networks.schedules import PowerDecay

# Row 1 violates the margin by 0.5 and 2; row 2 not at all.
SCORES = tf.constant([[1.0, 0.5, 2.0, -1.0], [0.0, 3.0, 1.0, 0.0]])
LABELS = tf.constant([0, 1])


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (losses.summed_violations, 2.5),
        (losses.worst_violation, 2.0),
        (losses.mean_violation, 1.25),
        (losses.rank_weighted_violation, 1.25 * 1.5),
    ],
)
def test_ranking_losses(loss, expected):
    assert loss(SCORES, LABELS).numpy() == pytest.approx([expected, 0])


def test_no_gradient_flows_through_the_count_of_violations():
    with tf.GradientTape() as tape:
        tape.watch(SCORES)
        loss = losses.mean_violation(SCORES, LABELS)
    assert tape.gradient(loss, SCORES).numpy().tolist() == [[-1, 0.5, 0.5, 0], [0, 0, 0, 0]]


def test_cross_entropy_entropy_and_squared_error():
    scores = tf.constant([[0.0, math.log(3)], [0.0, 1e4]])
    assert losses.cross_entropy(scores, LABELS).numpy() == pytest.approx([math.log(4), 0])
    quarter = math.log(4) / 4 + 0.75 * math.log(4 / 3)
    assert losses.entropy(scores).numpy() == pytest.approx([quarter, 0])
    error = losses.squared_error_to(np.array([[1, 1], [0, 3]], np.float32))
    assert error(tf.zeros((2, 2)), LABELS).numpy().tolist() == [2, 9]


def test_cada_vae_terms():
    standard = tf.zeros((1, 2)), tf.zeros((1, 2))
    other = tf.constant([[3.0, 0.0]]), tf.constant([[0.0, math.log(25)]])
    assert wasserstein_between(standard, other).numpy() == pytest.approx([5])
    assert kl_to_standard(other).numpy() == pytest.approx([(9 + 24 - math.log(25)) / 2])


def test_dcn_takes_cross_entropy_over_seen_classes_and_entropy_over_unseen_ones():
    towers = [chain(4, keras.layers.Identity()) for _ in range(2)]
    model = DCN(*towers, np.eye(4), [False, True, False, True], temperature=0.5, entropy_weight=0.1)
    features = tf.constant([[7.0, 0.0, 7.0, math.log(3) / 2]])
    found = model.losses_on(features, tf.constant([3]), tf.constant([0, 0]))
    assert float(found["loss"]) == pytest.approx(math.log(4 / 3) + 0.1 * math.log(2))


def test_power_decay():
    assert float(PowerDecay(1e-4)(1500)) == pytest.approx(1e-4 / 8)
