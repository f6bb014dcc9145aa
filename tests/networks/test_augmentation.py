import keras
import numpy as np
import pytest
import tensorflow as tf

from gzsl_keras.networks.augmentation import AugmentationNetwork
from gzsl_keras.networks.critic import Critic
from gzsl_keras.networks.generator import Generator
from gzsl_keras.networks.layers import fixed_dense
from gzsl_keras.networks.products import trainable_product

RANDOM = np.random.default_rng(0)
SEMANTICS = RANDOM.normal(size=(5, 3)).astype(np.float32)
SEEN = np.array([True, False, True, True, False])
FEATURES = RANDOM.normal(size=(8, 6)).astype(np.float32)
LABELS = np.array([0, 2, 3, 0, 2, 3, 0, 2], np.int32)


def make_network(**options):
    generator = Generator(3, 6, noise_width=4, hidden=16, output="noisy")
    return AugmentationNetwork(generator, SEMANTICS, SEEN, **options)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.05)])
def test_the_critics_closed_form_equals_autodiff(precision, tolerance):
    random = np.random.default_rng(1)
    plain, fast = Critic(6, 3, 16), Critic(6, 3, 16, precision)
    weights = [random.normal(0, 0.5, weight.shape) for weight in plain.weights]
    plain.set_weights(weights)
    fast.set_weights(weights)
    real, semantics = tf.constant(FEATURES), tf.constant(SEMANTICS[LABELS])
    generated = tf.constant(random.normal(size=(8, 6)), tf.float32)
    mix = tf.constant(random.random((8, 1)), tf.float32)

    with tf.GradientTape() as outer:
        mixed = mix * real + (1 - mix) * generated
        with tf.GradientTape() as inner:
            inner.watch(mixed)
            at_mixed = plain(mixed, semantics)
        penalty = tf.reduce_mean((tf.norm(inner.gradient(at_mixed, mixed), axis=1) - 1) ** 2)
        distance = tf.reduce_mean(plain(real, semantics) - plain(generated, semantics))
        loss = 10 * penalty - distance
    expected = outer.gradient(loss, plain.trainable_variables)

    gradients, losses = tf.function(fast.gradients, jit_compile=True)(
        real, generated, semantics, mix, 10.0
    )
    for found, wanted in zip(gradients, expected, strict=True):
        assert np.linalg.norm(found - wanted) < tolerance * np.linalg.norm(wanted)
    assert float(losses["wasserstein"]) == pytest.approx(float(distance), rel=tolerance)
    assert float(losses["penalty"]) == pytest.approx(float(penalty), rel=tolerance)


def test_the_critics_closed_form_reads_each_weight_once_so_that_no_update_overtakes_it():
    rows = FEATURES, FEATURES, SEMANTICS[LABELS], FEATURES[:, :1]
    critic = Critic(6, 3, 16)
    graph = tf.function(lambda: critic.gradients(*rows, 10.0)).get_concrete_function().graph
    reads = [op for op in graph.get_operations() if op.type == "ReadVariableOp"]
    assert len(reads) == len(critic.weights)


def test_the_generators_products_have_the_gradients_of_plain_ones():
    factors = [tf.constant(FEATURES), tf.constant(FEATURES[:6, :4])]
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(factors)
        fast, plain = tf.sin(trainable_product(*factors, "float32")), tf.sin(tf.matmul(*factors))
    for pair in zip(tape.gradient(fast, factors), tape.gradient(plain, factors), strict=True):
        np.testing.assert_allclose(*pair, atol=1e-5)


def test_the_generators_loss_has_both_cycle_terms_and_the_classifiers():
    network = make_network(
        cycle_weight=0.5,
        regressor=fixed_dense(np.zeros((6, 3))),
        classifier=fixed_dense(np.zeros((6, 5))),
        classifier_weight=0.1,
    )
    network.critic.output_kernel.assign(np.zeros(16))
    _, losses = network.generator_gradients(tf.constant([0]), tf.constant([4]), tf.zeros((2, 10)))
    cycle = np.mean(SEMANTICS[0] ** 2) + np.mean(SEMANTICS[4] ** 2)
    assert float(losses["generator_loss"]) == pytest.approx(0.5 * cycle + 0.1 * np.log(5))


def test_replicas_draw_different_noise(mirrored):
    with mirrored.strategy.scope():
        network = make_network()
    drawn = mirrored.strategy.run(lambda: network.draw(8)[0])
    first, second = mirrored.strategy.experimental_local_results(drawn)
    assert not np.isin(first, second).any()


def test_two_replicas_take_the_gradient_of_one_device_on_the_same_rows_and_noise(mirrored):
    def step(strategy):
        replicas = strategy.num_replicas_in_sync
        with strategy.scope():
            network = make_network()
            network.compile(optimizer=None, jit_compile=False)

        def draw(rows):
            replica = tf.distribute.get_replica_context().replica_id_in_sync_group
            noise, mix, unseen, seen_noise, unseen_noise = (
                tf.gather(tf.stack(tf.split(values, replicas)), replica) for values in fixed
            )
            return noise, mix, unseen, tf.concat([seen_noise, unseen_noise], axis=0)

        network.draw = draw
        network.fit(FEATURES, LABELS, batch_size=8, shuffle=False, verbose=0)
        # After one step Adam's first moment is a fixed multiple of the gradient.
        slots = [slot for optimizer in network.optimizers for slot in optimizer.variables]
        return [slot.numpy() for slot in slots if "momentum" in slot.path]

    noises = RANDOM.normal(size=(3, 8, 10)).astype(np.float32)
    mixes = RANDOM.random((8, 1), np.float32)
    fixed = noises[0], mixes, np.array([1, 4, 4, 4, 1, 1, 4, 1], np.int32), noises[1], noises[2]
    alone, together = step(tf.distribute.get_strategy()), step(mirrored.strategy)
    assert len(alone) == 11
    for one, two in zip(alone, together, strict=True):
        np.testing.assert_allclose(two, one, rtol=1e-3, atol=1e-8)
    assert all(np.abs(gradient).max() > 0 for gradient in alone)


def test_it_works_alone_and_a_reloaded_copy_goes_on_identically(tmp_path):
    network = make_network(critic_steps=2)
    network.compile()
    history = network.fit(FEATURES, LABELS, batch_size=8, epochs=2, verbose=0).history
    assert set(history) == {"wasserstein", "penalty", "generator_loss", "cycle_loss"}
    network.save(tmp_path / "network.keras")
    copy = keras.saving.load_model(tmp_path / "network.keras")
    for model in (network, copy):
        model.fit(FEATURES, LABELS, batch_size=8, shuffle=False, verbose=0)
    np.testing.assert_array_equal(copy(LABELS), network(LABELS))
