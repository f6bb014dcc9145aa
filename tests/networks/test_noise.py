import numpy as np
import pytest
import tensorflow as tf

from gzsl_keras.networks.noise import dropout, indices, normal, split_key

KEY = tf.constant([3, 16], tf.int64)


@pytest.mark.parametrize("compiled", [False, True])
def test_neighbouring_keys_share_no_numbers_and_a_key_repeats(compiled):
    draw = tf.function(lambda key: normal([100_000], key), jit_compile=compiled)
    draws = np.array([draw(key) for key in [*split_key(KEY, 2), tf.add(KEY, [1, 0])]])
    np.testing.assert_allclose(np.cov(draws), np.eye(3), atol=0.02)
    # Overlapping counters would give one sequence twice, shifted.
    assert np.isin(draws[1:], draws[0]).mean() < 0.02
    assert np.array_equal(draw(KEY), draws[0])


def test_indices_cover_their_range_evenly():
    np.testing.assert_allclose(np.bincount(indices(30_000, 3, KEY)), [10_000] * 3, rtol=0.03)


def test_dropout_drops_its_share_and_keeps_the_mean():
    kept = dropout(tf.ones((200, 200)), 0.2, KEY).numpy()
    assert np.mean(kept == 0) == pytest.approx(0.2, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.02)
